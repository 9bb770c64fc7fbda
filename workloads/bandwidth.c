/* Streams through memory as fast as the machine allows, on one thread or several. */
#include <perfroi.h>

#include "platform.h"
#include "vector.h"

#define LEAST_TRIAL (256 * MIB) /* for each thread: long beside the time to wake one */

struct job {
	const struct settings *settings;
	const struct vector_form *form;
	struct buffer *buffer;
	uint64_t share, passes; /* of each thread */
	uint64_t best;
	uint64_t first_start, last_end; /* of the trial in hand, over all threads */
	bool confirmed, wrong;
	struct error *error;
};

static inline __attribute__((always_inline)) uint64_t read_lines(const char *start, size_t bytes,
								 uint64_t passes, size_t stride)
{
#define WORD(line) *(const uint64_t *)(at + (line) * stride)
	uint64_t even = 0, odd = 0;
	while (passes--)
		for (const char *at = start; at < start + bytes; at += 4 * stride) {
			even += WORD(0), odd += WORD(1), even += WORD(2), odd += WORD(3);
			/* Keeps each pass, and the loop as it is written. */
			__asm__ volatile("" : "+r"(even), "+r"(odd), "+r"(at) : : "memory");
		}
	return even + odd;
}

/* Gives the sum of what it read. */
static uint64_t sweep(const struct job *job, char *start, uint64_t passes)
{
	uint64_t stride = job->settings->stride;
	switch (job->settings->access) {
	case ACCESS_LINES:
		/* A constant stride takes fewer instructions, so more misses are in flight. */
		return stride == 64 ? read_lines(start, job->share, passes, 64)
				    : read_lines(start, job->share, passes, stride);
	case ACCESS_READ:
		return job->form->read(start, job->share, passes);
	case ACCESS_WRITE:
		job->form->write(start, job->share, passes);
		return 0;
	default:
		job->form->write_stream(start, job->share, passes);
		return 0;
	}
}

/* Each word starts as a function of its index, which no number of passes equals. */
static uint64_t initial(uint64_t index)
{
	return ~index;
}

static bool is_right(const struct job *job, const volatile uint64_t *words, uint64_t sum)
{
	uint64_t access = job->settings->access, expected = 0;
	bool writes = access == ACCESS_WRITE || access == ACCESS_STREAM;
	uint64_t step = access == ACCESS_LINES ? job->settings->stride / 8 : 1;
	for (uint64_t i = 0; i < job->share / 8; i += step)
		if (!writes)
			expected += initial(i);
		else if (words[i] != job->passes)
			return false;
	return sum == expected * job->passes * job->settings->trials;
}

static void widen(uint64_t *bound, uint64_t value, uint64_t (*choose)(uint64_t, uint64_t))
{
	uint64_t seen = __atomic_load_n(bound, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(bound, &seen, choose(seen, value), true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

static void member(void *context, uint64_t index)
{
	struct job *job = context;
	const struct settings *settings = job->settings;
	char *start = job->buffer->start + index * job->share;
	uint64_t sum = 0, bytes = job->share * job->passes;

	/* Each thread touches its share first, which puts it on the thread's own node. */
	for (uint64_t i = 0; i < job->share / 8; i++)
		((uint64_t *)start)[i] = initial(i);
	team_meet();
	if (index == 0)
		job->confirmed = buffer_confirm(job->buffer, job->error);
	team_meet();
	if (!job->confirmed)
		return;
	clock_ns();
	sweep(job, start, job->passes + 1);
	team_meet();

	if (index == 0)
		PERFROI_ENABLE("bandwidth");
	for (uint64_t trial = 0; trial < settings->trials; trial++) {
		if (index == 0)
			job->first_start = UINT64_MAX;
		team_meet();
		PERFROI_BEGIN("passes");
		widen(&job->first_start, clock_ns(), lesser);
		sum += sweep(job, start, job->passes);
		widen(&job->last_end, clock_ns(), greater);
		PERFROI_WORK(bytes);
		PERFROI_END("passes");
		team_meet();
		if (index == 0)
			job->best = lesser(job->best, job->last_end - job->first_start);
	}
	if (index == 0) {
		PERFROI_WORK(bytes * settings->threads * settings->trials);
		PERFROI_DISABLE("bandwidth");
	}
	team_meet();
	if (!is_right(job, (uint64_t *)start, sum))
		__atomic_store_n(&job->wrong, true, __ATOMIC_RELAXED);
}

static const struct vector_form *form_for(const struct settings *settings)
{
	enum vector_use use =
		settings->access == ACCESS_STREAM ? VECTOR_WRITE_STREAM : VECTOR_READ_WRITE;
	/* Past a core's own caches, ordinary stores of half a line outrun those of a whole one. */
	bool far = settings->access == ACCESS_WRITE && settings->size / settings->threads > 4 * MIB;
	const struct vector_form *half = far && !settings->vector ? vector_find("avx2", use) : NULL;
	return half ? half : vector_find(settings->vector, use);
}

static bool run(const struct settings *settings, struct error *error)
{
	bool lines = settings->access == ACCESS_LINES;
	uint64_t granule = lines ? 4 * settings->stride : VECTOR_BLOCK;
	AUTO_UNMAP struct buffer buffer = { 0 };
	struct job job = {
		.settings = settings,
		.form = form_for(settings),
		.buffer = &buffer,
		.share = settings->size / settings->threads / granule * granule,
		.best = UINT64_MAX,
		.error = error,
	};
	if (settings->stride % 8)
		return fail(error, "--stride must be a multiple of 8");
	if (!job.share)
		return fail(error, "--size must give each thread 512 bytes, or 4 lines, at least");
	if (!job.form)
		return fail(error, settings->vector
					   ? "this CPU has no such --vector for this --access"
					   : "this CPU has no non-temporal stores");
	job.passes =
		settings->passes ? settings->passes : (LEAST_TRIAL + job.share - 1) / job.share;

	if (!buffer_init(&buffer, job.share * settings->threads, settings->pages, error) ||
	    !team_run(settings->threads, member, &job, error) || !job.confirmed)
		return false;
	if (job.wrong)
		return fail(error, "what was read or written is wrong");
	say_bandwidth(&buffer, lines ? "a word a line" : job.form->name, buffer.size * job.passes,
		      job.best);
	return true;
}

const struct workload bandwidth_workload = {
	.name = "bandwidth",
	.summary = "Read or write memory as fast as the machine allows",
	.details = "Unless --passes is given, each thread covers 256 MiB or more in a trial.\n\n"
		   "Regions: bandwidth, and the thread region passes for each thread and trial. A "
		   "unit of work is a byte, and a line that is read counts whole.\n\n"
		   "Example: perfroi run -- perfroi-workload bandwidth --size 1G --threads 2",
	.options = "size access stride passes threads vector pages trials",
	.defaults = { .size = 256 * MIB, .stride = 64, .threads = 1, .trials = 10 },
	.run = run,
};
