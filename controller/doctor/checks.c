#include "doctor/checks.h"

#include <sched.h>
#include <unistd.h>

#include "base/workload.h"
#include "doctor/trials.h"

#define AUTO_TRIALS CLEANUP(trials_finish) struct trials

constexpr int PAGE_COUNT = 1024;
constexpr int SOFTWARE_COPY_COUNT = 4;
constexpr int LOOP_INSTRUCTIONS = 4'000'000;
constexpr int LOOP_TRIAL_COUNT = 8;
/* The instructions that marks and interrupts may add to a thread region of the loop. */
constexpr int MAX_EXTRA_INSTRUCTIONS = 1500;

/* Wall time includes the time spent waiting for a CPU. So a check that divides by it makes many
 * trials, each shorter than a scheduler's time slice: the quickest has not been preempted. */
constexpr int CLOCK_INSTRUCTIONS = 2'000'000;
constexpr int CLOCK_RUN_COUNT = 16;
constexpr int CYCLES_INSTRUCTIONS = 400'000;
constexpr int CYCLES_TRIAL_COUNT = 64;

static const char *format_loop(int instruction_count, int trial_count)
{
	return reason_of("instructions --count %d --trials %d", instruction_count, trial_count);
}

static const char *format_page_walk(int page_count, int block_size)
{
	long page_size = sysconf(_SC_PAGESIZE);
	return reason_of("page-walk --trials 3 --stride %ld --size %ld --block %d", page_size,
			 page_count * page_size, block_size);
}

static struct trials count_event(struct trial_context *context, const char *event,
				 const char *command)
{
	return trials_run(context, (struct trials_request){ event, .command = command });
}

/* The count in each nanosecond of wall time. */
static struct figure get_rate(const struct trials *trials, const char *region_name)
{
	return figure_divide(trials_get_min(trials, region_name, 0),
			     trials_get_min(trials, region_name, WALL_TIME));
}

static struct figure get_growth(const struct trials *small, const struct trials *large,
				const char *region_name)
{
	return figure_divide(trials_get_min(large, region_name, 0),
			     trials_get_min(small, region_name, 0));
}

static void add_check(struct diagnosis *diagnosis, const char *name, const char *description,
		      struct figure figure, double min, double max)
{
	bool in_range = figure.value >= min && figure.value <= max;
	enum check_outcome outcome = in_range ? CHECK_OK : CHECK_WRONG;
	*APPEND(diagnosis->checks) = (struct check){
		name,
		description,
		min,
		max,
		figure.value,
		.reason = figure.reason,
		.outcome = figure.skipped ? CHECK_SKIPPED : outcome,
	};
}

static void check_faults(struct trial_context *context, struct diagnosis *diagnosis)
{
	AUTO_TRIALS small =
		count_event(context, "page-faults", format_page_walk(PAGE_COUNT, PAGE_COUNT));
	AUTO_TRIALS large =
		count_event(context, "page-faults", format_page_walk(4 * PAGE_COUNT, 0));
	add_check(diagnosis, "faults", "page faults in 1,024 fresh pages",
		  trials_get_min(&small, "first-touch", 0), PAGE_COUNT, PAGE_COUNT + 4);
	add_check(diagnosis, "faults-in-thread", "the same, in a thread region",
		  trials_get_min(&small, "block", 0), PAGE_COUNT, PAGE_COUNT + 4);
	add_check(diagnosis, "no-faults", "page faults in used pages",
		  trials_get_min(&small, "second-touch", 0), 0, 4);
	add_check(diagnosis, "linear-faults", "growth of faults with 4 times the pages",
		  get_growth(&small, &large, "first-touch"), 3.96, 4.04);
}

static void check_clock(struct trial_context *context, struct diagnosis *diagnosis)
{
	struct trials_request request = { "task-clock",
					  .command = format_loop(CLOCK_INSTRUCTIONS, 1),
					  .run_count = CLOCK_RUN_COUNT };
	AUTO_TRIALS busy = trials_run(context, request);
	AUTO_TRIALS asleep = count_event(context, "task-clock", "sleep 0.2");
	/* The process region: a short thread region takes its CPU time from the clock. */
	add_check(diagnosis, "cpu-time", "task-clock over wall time in a loop",
		  get_rate(&busy, "instructions"), 0.5, 1.1);
	add_check(diagnosis, "sleeping-cpu-time", "the same, in a sleep",
		  get_rate(&asleep, nullptr), 0, 0.2);
}

static void check_instructions(struct trial_context *context, struct diagnosis *diagnosis)
{
	AUTO_TRIALS loop = count_event(context, "instructions:u",
				       format_loop(LOOP_INSTRUCTIONS, LOOP_TRIAL_COUNT));
	AUTO_TRIALS small = count_event(context, "instructions:u", "matmul --trials 4 --rows 48");
	AUTO_TRIALS large = count_event(context, "instructions:u", "matmul --trials 4 --rows 96");
	add_check(diagnosis, "instructions", "instructions in a loop of 4,000,000",
		  trials_get_min(&loop, "loop", 0), LOOP_INSTRUCTIONS,
		  LOOP_INSTRUCTIONS + MAX_EXTRA_INSTRUCTIONS);
	add_check(diagnosis, "instructions-in-process", "the same, in a process region",
		  figure_divide(trials_get_min(&loop, "instructions", 0),
				(struct figure){ LOOP_TRIAL_COUNT }),
		  LOOP_INSTRUCTIONS, LOOP_INSTRUCTIONS * 1.005);
	add_check(diagnosis, "linear-instructions", "their growth with 8 times the multiplying",
		  get_growth(&small, &large, "multiply"), 7.6, 8.05);
}

static void check_branches(struct trial_context *context, struct diagnosis *diagnosis)
{
	AUTO_TRIALS loop = count_event(context, "branches:u",
				       format_loop(LOOP_INSTRUCTIONS, LOOP_TRIAL_COUNT));
	add_check(diagnosis, "branches", "branches in a loop of 2,000,000",
		  trials_get_min(&loop, "loop", 0), LOOP_INSTRUCTIONS / 2.0,
		  LOOP_INSTRUCTIONS / 2.0 + MAX_EXTRA_INSTRUCTIONS);
}

static void check_cycles(struct trial_context *context, struct diagnosis *diagnosis)
{
	/* Both loops run on one CPU, or other work could send them to different kinds of core. */
	struct trials_request request = { "cycles:u", .pin = reason_of("%d", sched_getcpu()) };
	request.command = format_loop(CYCLES_INSTRUCTIONS / 4, CYCLES_TRIAL_COUNT);
	AUTO_TRIALS small = trials_run(context, request);
	request.command = format_loop(CYCLES_INSTRUCTIONS, CYCLES_TRIAL_COUNT);
	AUTO_TRIALS large = trials_run(context, request);
	AUTO_TRIALS asleep = count_event(context, "cycles", "sleep 0.2");
	struct figure gigahertz = get_rate(&large, "loop");
	add_check(diagnosis, "cycles", "cycles against the clock, in GHz", gigahertz, 0.2, 7);
	/* A busy sibling thread can halve a loop's speed. */
	add_check(diagnosis, "linear-cycles", "their growth with 4 times the loop",
		  get_growth(&small, &large, "loop"), 1.9, 8.4);
	add_check(diagnosis, "sleeping-cycles", "cycles in a sleep, over those of a loop as long",
		  figure_divide(get_rate(&asleep, nullptr), gigahertz), 0, 0.2);
}

static void check_positions(struct trial_context *context, struct diagnosis *diagnosis,
			    size_t counter_count)
{
	/* With a modifier, the kernel's accounting does not stand in for it. */
	struct trials_request request = { "page-faults:u", SOFTWARE_COPY_COUNT,
					  "page-walk --size 1M" };
	AUTO_TRIALS software = trials_run(context, request);
	request = (struct trials_request){ "instructions:u", counter_count ?: 1,
					   format_loop(LOOP_INSTRUCTIONS, LOOP_TRIAL_COUNT) };
	AUTO_TRIALS hardware = trials_run(context, request);
	add_check(diagnosis, "position-of-faults", "spread of page faults over a group's places",
		  trials_get_spread(&software, "first-touch"), 0, 0);
	add_check(diagnosis, "position-of-instructions",
		  "spread of instructions over a full group's places",
		  trials_get_spread(&hardware, "loop"), 0, MAX_EXTRA_INSTRUCTIONS);
}

bool checks_run(const struct machine *machine, struct diagnosis *diagnosis, struct error *error)
{
	AUTO_FREE char *workload = workload_path(error);
	struct trial_context context = { workload, error, .failed = !workload };
	check_faults(&context, diagnosis);
	check_clock(&context, diagnosis);
	check_instructions(&context, diagnosis);
	check_branches(&context, diagnosis);
	check_cycles(&context, diagnosis);
	check_positions(&context, diagnosis, machine->counters);
	if (context.counters_shared)
		diagnosis_add_counters_in_use(
			diagnosis, "another program shares them, so some checks were skipped");
	return !context.failed;
}
