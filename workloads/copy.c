/* Copies the same bytes with each kernel, in a region of the kernel's name. */
#include <fnmatch.h>
#include <inttypes.h>
#include <perfroi.h>
#include <string.h>

#include "base/text.h"
#include "copy_kernels.h"
#include "platform.h"

/* Bytes on both sides of the destination that must stay as they were. */
enum { MARGIN = 4096, UNWRITTEN = 0 };

static bool matches(const char *glob, const struct copy_kernel *kernel)
{
	return fnmatch(glob, kernel->name, FNM_CASEFOLD) == 0;
}

/* Drops the kernels that no glob names. */
static bool choose(struct copy_kernels *kernels, const char *list, struct error *error)
{
	CLEANUP(strings_finish) struct strings globs = { 0 }, names = { 0 };
	strings_split(&globs, list, ", ");
	EACH(kernel, *kernels)
		strings_add(&names, kernel->name);
	AUTO_FREE char *known = strings_join(&names, ", ");
	EACH(glob, globs) {
		bool found = false;
		EACH(kernel, *kernels)
			found |= matches(*glob, kernel);
		if (!found)
			return fail(error, "no kernel matches '%s'; those for this CPU are: %s",
				    *glob, known);
	}
	size_t kept = 0;
	EACH(kernel, *kernels)
		EACH(glob, globs)
			if (matches(*glob, kernel)) {
				kernels->items[kept++] = *kernel;
				break;
			}
	kernels->count = kept;
	return kept || fail(error, "--kernel names nothing; those for this CPU are: %s", known);
}

/* How a copy is divided, worked out before its region. */
struct division {
	size_t head, body, tail;
};

static struct division divide(const struct copy_kernel *kernel, const char *to, size_t length)
{
	size_t head = kernel->aligned ? lesser(-(uintptr_t)to % kernel->granule, length) : 0;
	size_t tail = (length - head) % kernel->granule;
	return (struct division){ head, length - head - tail, tail };
}

static inline void copy(copy_loop *loop, struct division parts, char *to, const char *from)
{
	if (parts.head)
		copy_remainder(to, from, parts.head);
	if (parts.body)
		loop(to + parts.head, from + parts.head, parts.body);
	if (parts.tail)
		copy_remainder(to + parts.head + parts.body, from + parts.head + parts.body,
			       parts.tail);
}

static bool measure(const struct copy_kernel *kernel, char *to, const char *from,
		    const struct settings *settings, struct error *error)
{
	ptrdiff_t length = (ptrdiff_t)settings->length;
	struct division parts = divide(kernel, to, length);
	memset(to - MARGIN, UNWRITTEN, length + 2 * MARGIN);
	copy(kernel->loop, parts, to, from);
	for (uint64_t trial = 0; trial < settings->trials; trial++) {
		perfroi_begin(kernel->name);
		copy(kernel->loop, parts, to, from);
		PERFROI_WORK(settings->length / 8);
		perfroi_end(kernel->name);
	}
	for (ptrdiff_t i = -MARGIN; i < length + MARGIN; i++)
		if (((volatile char *)to)[i] !=
		    (i < 0 || i >= length || kernel->idle ? UNWRITTEN : from[i]))
			return fail(error, "%s left byte %td wrong", kernel->name, i);
	return true;
}

static bool run(const struct settings *settings, struct error *error)
{
	const struct vector_form *form = vector_find(settings->vector, VECTOR_COPY);
	if (settings->length % 8)
		return fail(error, "--length must be whole words: a multiple of 8");
	if (settings->vector && !form)
		return fail(error, "this CPU has no --vector '%s'", settings->vector);
	CLEANUP(copy_kernels_finish) struct copy_kernels kernels = { 0 };
	copy_kernels_init(&kernels, settings->vector);
	if (settings->kernel && !choose(&kernels, settings->kernel, error))
		return false;

	/* One mapping, so that the distance from source to destination is the same in every run. */
	size_t source_end = settings->source_offset + settings->length + MARGIN;
	size_t destination = (source_end + 64 * KIB - 1) / (64 * KIB) * (64 * KIB);
	AUTO_UNMAP struct buffer buffer = { 0 };
	if (!buffer_init(&buffer, destination + settings->dest_offset + settings->length + MARGIN,
			 settings->pages, error))
		return false;
	char *from = buffer.start + settings->source_offset;
	char *to = buffer.start + destination + settings->dest_offset;
	for (size_t i = 0; i < settings->length; i++)
		from[i] = (char)(1 + i % 251);
	memset(to, UNWRITTEN, settings->length);
	if (!buffer_confirm(&buffer, error))
		return false;

	EACH(kernel, kernels)
		if (!measure(kernel, to, from, settings, error))
			return false;
	printf("%" PRIu64 " words a copy (%zu kernels, %s vectors, %s pages)\n",
	       settings->length / 8, kernels.count, form ? form->name : "no",
	       buffer.huge ? "huge" : "small");
	return true;
}

const struct workload copy_workload = {
	.name = "copy",
	.summary = "Copy memory with each of many kernels",
	.details =
		"Kernels: none, rep-movsb, rep-movsq, asm-1 to asm-8, paired-2 to paired-8, c-1 to "
		"c-8, memcpy, vector and non-temporal, as far as the CPU has them.\n\n"
		"Regions: a thread region for each kernel, with a call for each trial. A unit of "
		"work is a word of 8 bytes.\n\n"
		"Example: perfroi run -- perfroi-workload copy --length 64k --kernel 'none,asm-*'",
	.options = "length source-offset dest-offset kernel vector pages trials",
	.defaults = { .length = 64 * KIB, .trials = 1000 },
	.run = run,
};
