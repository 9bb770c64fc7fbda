#include "sampling/sampling.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "counting/probing.h"
#include "events/pmu.h"

enum { DEFAULT_FREQUENCY = 4000, DEFAULT_STACK_BYTES = 8192, MOST_PRECISE = 3 };
enum { SHORTEST_CLOCK_PERIOD = 10000, SECOND = 1000000000 };
enum { FORMAT_LOST = 1 << 4 }; /* PERF_FORMAT_LOST, of Linux 6.0 */

static const struct perf_event_attr *first_attr(const struct counted_event *event)
{
	return &event->encodings.items[0].attr;
}

static bool is_software(const struct counted_event *event, uint64_t config)
{
	return event->kind == EVENT_SOFTWARE && first_attr(event)->config == config;
}

static bool is_clock(const struct counted_event *event)
{
	return is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_ibs(const struct sampled_event *event)
{
	return event->format == FORMAT_IBS_FETCH || event->format == FORMAT_IBS_OP;
}

static enum record_format format_of(const struct counted_event *event)
{
	static const char *const pmus[] = { [FORMAT_IBS_FETCH] = "ibs_fetch",
					    [FORMAT_IBS_OP] = "ibs_op",
					    [FORMAT_BTS] = "intel_bts" };
	for (size_t format = FORMAT_PLAIN + 1; format < LENGTH(pmus); format++)
		if (!strcmp(event->encodings.items[0].pmu ?: "", pmus[format]))
			return format;
	return FORMAT_PLAIN;
}

/* Other drivers take precise_ip, and ignore it. */
static bool has_pebs(const struct counted_event *event)
{
	struct pmus cores = pmu_cores();
	AUTO_FREE char *level =
		cores.count ? text_of_file("%s/caps/max_precise", cores.items[0].path) : NULL;
	return event->kind == EVENT_CORE && level && *level != '0';
}

static bool has_addresses(const struct sampled_event *event)
{
	const struct counted_event *source = event->source;
	return is_ibs(event) || has_pebs(source) || source->kind == EVENT_BREAKPOINT ||
	       is_software(source, PERF_COUNT_SW_PAGE_FAULTS) ||
	       is_software(source, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       is_software(source, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static bool choose_rate(const struct sampling_options *options, struct sampled_event *event,
			struct error *error)
{
	const struct counted_event *source = event->source;
	AUTO_FREE char *limit = text_of_file("/proc/sys/kernel/perf_event_max_sample_rate");
	uint64_t most = limit ? strtoull(limit, NULL, 10) : DEFAULT_FREQUENCY;
	bool own = source->period || source->frequency;
	bool frequent = is_clock(source) || source->kind == EVENT_CORE || is_ibs(event);
	if (event->format != FORMAT_BTS) {
		event->period = own ? source->period : options->period;
		event->frequency = own ? source->frequency : options->frequency;
	}
	if (!event->period && !event->frequency && frequent)
		event->frequency = MIN(most, DEFAULT_FREQUENCY);
	else if (!event->period && !event->frequency)
		event->period = 1;
	if (is_clock(source) &&
	    (event->period ?: SECOND / event->frequency) < SHORTEST_CLOCK_PERIOD)
		return fail(error,
			    "its period is in nanoseconds, and the kernel takes none under %d",
			    SHORTEST_CLOCK_PERIOD);
	return event->frequency <= most ||
	       fail(error, "kernel.perf_event_max_sample_rate allows %" PRIu64 " samples a second",
		    most);
}

/* What was asked for, of what this event can give. */
static uint64_t choose_fields(const struct sampling_options *options,
			      const struct sampled_event *event)
{
	uint64_t fields = RECORD_BASICS;
	if (event->format == FORMAT_BTS)
		return fields;
	/* With a fixed period, asking for it makes a software event overflow every time. */
	if (event->frequency)
		fields |= PERF_SAMPLE_PERIOD;
	if (options->stacks)
		fields |= PERF_SAMPLE_CALLCHAIN;
	if (options->stacks == STACKS_DWARF)
		fields |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (options->addresses && has_addresses(event))
		fields |= is_ibs(event) ? PERF_SAMPLE_RAW : PERF_SAMPLE_ADDR;
	if (options->weights && (is_ibs(event) || has_pebs(event->source)))
		fields |= is_ibs(event) ? PERF_SAMPLE_RAW : PERF_SAMPLE_WEIGHT;
	if (options->branches && event->source->kind == EVENT_CORE)
		fields |= PERF_SAMPLE_BRANCH_STACK;
	return fields;
}

int sampled_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	struct perf_event_attr own = *attr;
	own.disabled = leader < 0;
	own.pinned &= leader < 0;
	own.enable_on_exec &= leader < 0;
	own.sample_id_all = own.use_clockid = 1;
	own.clockid = CLOCK_MONOTONIC;
	return kernel_open(&own, pid, cpu, leader);
}

static bool opens(const struct perf_event_attr *attr)
{
	AUTO_CLOSE int fd = sampled_event_open(attr, 0, -1, -1);
	return fd >= 0;
}

static bool refuse(const struct sampled_event *event, struct perf_event_attr attr, int cause,
		   struct error *error)
{
	bool branches = attr.branch_sample_type;
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = 0;
	if (branches && opens(&attr))
		return fail(error, "this machine keeps no branch records (LBR) for it");
	if (attr.precise_ip && (attr.precise_ip = 0, opens(&attr)))
		return fail(error, "this machine cannot sample it so precisely (PEBS, IBS)");
	if (cause == EINVAL || cause == EOPNOTSUPP)
		return fail(error,
			    "it can be counted here, but not sampled in this way; try cpu-clock");
	return fail(error, "%s", kernel_refusal(event->source, cause));
}

static bool add_attr(const struct sampling_options *options, struct sampled_event *event,
		     struct perf_event_attr attr, unsigned precise, struct error *error)
{
	attr.sample_type = event->sample_type;
	attr.freq = event->frequency != 0;
	attr.sample_period = event->frequency ?: event->period;
	attr.pinned = event->format != FORMAT_BTS; /* which stops while its area is full */
	attr.exclude_callchain_kernel = attr.exclude_kernel; /* which newer kernels insist on */
	if (attr.sample_type & PERF_SAMPLE_STACK_USER) {
		attr.exclude_callchain_user = 1;
		attr.sample_regs_user = unwind_registers;
		attr.sample_stack_user = options->stack_bytes;
	}
	if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;

	bool needs_precision = event->source->kind == EVENT_CORE &&
			       attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT);
	unsigned least = precise ?: needs_precision;
	attr.precise_ip =
		!precise && (needs_precision || event->source->most_precise) ? MOST_PRECISE : least;
	while (!opens(&attr)) {
		if (attr.precise_ip == least)
			return refuse(event, attr, errno, error);
		attr.precise_ip--;
	}
	attr.read_format = FORMAT_LOST;
	if (!opens(&attr))
		attr.read_format = 0;
	*APPEND(event->attrs) = attr;
	return true;
}

static bool prepare_event(const struct sampling_options *options, struct sampled_event *event,
			  struct error *error)
{
	const struct counted_event *source = event->source;
	if (source->kind == EVENT_SOCKET || source->kind == EVENT_DURATION)
		return fail(error, "it belongs to no task; try cpu-clock or cycles");
	event->format = format_of(source);
	if (source->kind == EVENT_OTHER && event->format == FORMAT_PLAIN)
		return fail(error,
			    "of the PMUs outside the cores, only IBS and BTS can be sampled");
	struct planned_event planned = { source, source->quantity };
	const char *reason = probe_event(&planned, NULL);
	if (reason || planned.accounted)
		return fail(error, "%s", reason ?: kernel_refusal(source, EACCES));
	/* A clock counts the kernel's time whatever its mode, but is not sampled in it. */
	planned.quantity.mode = planned.narrowed ? MODE_USER : source->quantity.mode;
	event->label = quantity_label(&planned.quantity);
	if (!choose_rate(options, event, error))
		return false;
	event->sample_type = choose_fields(options, event);
	EACH(encoding, source->encodings)
		if (!add_attr(options, event, probe_attr(&planned, encoding),
			      encoding->attr.precise_ip, error))
			return false;
	return true;
}

static bool check_fields(const struct sampling *sampling, struct error *error)
{
	const struct sampling_options *options = &sampling->options;
	uint64_t fields = 0;
	EACH(event, sampling->events)
		fields |=
			event->format == FORMAT_BTS ? PERF_SAMPLE_BRANCH_STACK : event->sample_type;
	if (options->addresses && !(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)))
		return fail(
			error,
			"--sample-addresses: no sampled event has data addresses here; page-faults has them everywhere, and so have mem-loads on Intel (PEBS) and ibs_op// on AMD");
	if (options->weights && !(fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_RAW)))
		return fail(
			error,
			"--sample-weights: no sampled event has latencies here; they need mem-loads on Intel (PEBS), or ibs_op// or ibs_fetch// on AMD");
	if (options->branches && !(fields & PERF_SAMPLE_BRANCH_STACK))
		return fail(
			error,
			"--sample-branches: no sampled event has branch records; they need a hardware event such as cycles, on a CPU that has LBR");
	return true;
}

/* The kernel stamps samples with the host's clock, and threads their boundaries with their own. */
static bool check_clock(struct error *error)
{
	AUTO_FREE char *offsets = text_of_file("/proc/self/timens_offsets");
	long long seconds = 0, nanoseconds = 0;
	sscanf(offsets ?: "", "monotonic %lld %lld", &seconds, &nanoseconds);
	return (!seconds && !nanoseconds) ||
	       fail(error,
		    "samples cannot be matched with regions in a time namespace that shifts the clock");
}

bool sampling_prepare(struct sampling *sampling, struct error *error)
{
	struct sampling_options *options = &sampling->options;
	if (!options->events.count)
		return true;
	bool unwinds = images_usable() && unwind_registers;
	options->stack_bytes = roundup(options->stack_bytes ?: DEFAULT_STACK_BYTES, 8);
	if (options->stacks == STACKS_BEST)
		options->stacks = unwinds ? STACKS_DWARF : STACKS_FP;
	if (options->stacks == STACKS_DWARF && !unwinds)
		return fail(error,
			    "DWARF call stacks need libdw; install it, or use --sample-stacks=fp");
	EACH(source, options->events) {
		struct sampled_event *event = APPEND(sampling->events);
		event->source = source;
		if (!prepare_event(options, event, error))
			return fail(error, "cannot sample %s: %s", source->quantity.name,
				    error->message);
	}
	return check_fields(sampling, error) && check_clock(error);
}

bool sampled_event_follows(const struct sampling *sampling, const struct sampled_event *event)
{
	return event > sampling->events.items && event->source->group &&
	       event->source->group == event[-1].source->group;
}

/* A pinned event that is off the hardware reads as nothing. */
bool sampling_reserve(const struct sampling *sampling, struct group *held, struct error *error)
{
	EACH(event, sampling->events) {
		enum event_kind kind = event->source->kind;
		for (size_t i = 0;
		     (kind == EVENT_CORE || kind == EVENT_BREAKPOINT) && i < event->attrs.count;
		     i++) {
			uint64_t values[2];
			int fd = sampled_event_open(&event->attrs.items[i], 0, -1, -1);
			if (fd < 0)
				return fail(error, "cannot sample %s: %s", event->label,
					    kernel_refusal(event->source, errno));
			*APPEND(held->fds) = fd;
			if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) ||
			    read(fd, values, sizeof values) <= 0)
				return fail(
					error,
					"cannot sample %s: the CPU has no counter left; sample fewer events",
					event->label);
		}
	}
	return true;
}

void sampling_finish(struct sampling *sampling)
{
	EACH(event, sampling->events) {
		free(event->label);
		free(event->attrs.items);
	}
	free(sampling->events.items);
	events_finish(&sampling->options.events);
	symbols_finish(&sampling->symbols);
	*sampling = (struct sampling){ 0 };
}
