#include "doctor/trials.h"

#include <math.h>
#include <string.h>

#include "doctor/machine.h"
#include "experiment/measurement.h"

static void run_command(struct trials *trials, const struct trials_request *request,
			const struct instrument *backend)
{
	CLEANUP(experiment_finish)
	struct experiment experiment = { .runs = request->run_count,
					 .pin = request->pin,
					 .quiet = true };
	CLEANUP(strings_finish) struct strings command = {};
	struct trial_context *context = trials->context;
	bool is_workload = !text_starts_with(request->command, "sleep");
	if (is_workload)
		strings_add(&command, context->workload_path);
	strings_split(&command, request->command, " ");
	if (is_workload)
		strings_add(&command, "--quiet");

	int status = 0;
	context->failed = !experiment_run(&experiment, command.items, backend, &trials->result,
					  &status, context->error);
	if (status && !context->failed) {
		context->failed = true;
		fail(context->error, "the checks stopped early, in '%s'", request->command);
		context->error->status = status > 128 ? status : 0;
	}
}

struct trials trials_run(struct trial_context *context, struct trials_request request)
{
	CLEANUP(measurement_finish) struct measurement measurement = {};
	struct events *events = &measurement.selection.events;
	struct trials trials = { .context = context };
	struct instrument backend;
	struct error refusal = {};
	if (context->failed)
		return trials;
	bool parsed = request.copy_count ? events_add_copies(events, request.event,
							     request.copy_count, &refusal)
					 : events_parse(events, request.event, &refusal);
	if (!parsed || !measurement_instrument(&measurement, &backend, &refusal)) {
		trials.refusal = reason_of("%s", refusal.message);
		return trials;
	}
	trials.is_hardware = events->items[0].kind == EVENT_CORE;
	run_command(&trials, &request, &backend);
	return trials;
}

void trials_finish(struct trials *trials)
{
	result_finish(&trials->result);
}

static const struct region *find_region(const struct result *result, const char *name)
{
	if (!name)
		return &result->total;
	EACH(region, result->regions)
		if (!strcmp(region_name(*region), name))
			return *region;
	return nullptr;
}

struct figure trials_get_min(const struct trials *trials, const char *region_name, int event_index)
{
	if (trials->refusal)
		return (struct figure){ NAN, trials->refusal, .skipped = true };
	const struct region *region = find_region(&trials->result, region_name);
	if (!region || !region->all.calls)
		return (struct figure){ NAN, "its region was not counted" };

	/* Our events fit on the PMU, so one that was off it for a time was displaced by another
	 * program's. Its count is then null or an estimate, and has no known answer. */
	const struct counter *counter = counter_at(&region->all, 1 + event_index);
	if (trials->is_hardware && event_index != WALL_TIME &&
	    (counter->reason || counter_running(counter) < 1)) {
		trials->context->counters_shared = true;
		return (struct figure){ NAN, counter->reason ?: "it was multiplexed",
					.skipped = true };
	}
	if (counter->reason)
		return (struct figure){ NAN, counter->reason };
	return (struct figure){ counter->calls.count
					? (double)counter->calls.min
					: (double)counter->sum / (double)region->all.calls };
}

struct figure trials_get_spread(const struct trials *trials, const char *region_name)
{
	double min = INFINITY, max = -INFINITY;
	int event_index = 0;
	do {
		struct figure copy = trials_get_min(trials, region_name, event_index);
		if (copy.reason)
			return copy;
		min = fmin(min, copy.value);
		max = fmax(max, copy.value);
	} while ((size_t)++event_index < trials->result.events.count);
	return (struct figure){ max - min };
}

struct figure figure_divide(struct figure dividend, struct figure divisor)
{
	if (dividend.reason)
		return dividend;
	if (divisor.reason)
		return divisor;
	if (divisor.value == 0)
		return (struct figure){ NAN, "it counted nothing" };
	return (struct figure){ dividend.value / divisor.value };
}
