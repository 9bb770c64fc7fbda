/* The ways to copy memory that the copy workload compares. */
#pragma once

#include "base/memory.h"
#include "vector.h"

struct copy_kernel {
	const char *name;
	copy_loop *loop;
	size_t granule;
	bool aligned; /* the destination must be aligned to the granule */
	bool idle;    /* the baseline, which copies nothing */
};
struct copy_kernels {
	struct copy_kernel *items;
	size_t count;
};

/* Those that this CPU can run. `vector` names a form to use in place of the widest, or is NULL. */
void copy_kernels_init(struct copy_kernels *kernels, const char *vector);
void copy_kernels_finish(struct copy_kernels *kernels);

/* For what is left over at either end of a kernel's whole granules; `bytes` may be 0. */
void copy_remainder(char *to, const char *from, size_t bytes);
