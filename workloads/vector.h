/* Loops that read, write and copy memory with each kind of vector that the CPU may have. */
#pragma once

#include "workload.h"

enum { VECTOR_BLOCK = 512 }; /* what one iteration of the widest read or write covers */

/* `bytes` is a positive multiple of the loop's granule. */
typedef void copy_loop(char *to, const char *from, size_t bytes);

struct vector_form {
	const char *name;
	bool (*present)(void); /* NULL if every CPU of the architecture has it */
	size_t granule;	       /* of the copies, whose non-temporal `to` is aligned to it too */
	copy_loop *copy, *copy_stream;
	/* These take whole, aligned blocks. `read` gives the sum of every word of every pass; the
	 * others fill each word with the number of the pass, from 1. */
	uint64_t (*read)(const char *start, size_t bytes, uint64_t passes);
	void (*write)(char *start, size_t bytes, uint64_t passes);
	void (*write_stream)(char *start, size_t bytes, uint64_t passes);
};

enum vector_use { VECTOR_COPY, VECTOR_READ_WRITE, VECTOR_WRITE_STREAM };

/* The form called `name`, or the widest if that is NULL, if the CPU has it and it has this use. */
const struct vector_form *vector_find(const char *name, enum vector_use use);
