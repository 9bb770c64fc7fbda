#include "experiment/measurement.h"

#include <string.h>

#include "base/input_files.h"
#include "results/trace.h"
#include "session/subject.h"

enum { NO_THP = 0x600, NO_ASLR, PASSES, CONTROL, TRACE };

static error_t parse_measurement(int key, char *value, struct argp_state *state)
{
	struct measurement *measurement = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &measurement->selection;
		state->child_inputs[1] = &measurement->launch.session.filter;
		state->child_inputs[2] = &measurement->planning.subject;
		return 0;
	case NO_THP:
		measurement->launch.no_thp = true;
		return 0;
	case NO_ASLR:
		measurement->launch.no_aslr = true;
		return 0;
	case PASSES:
		measurement->planning.passes = true;
		return 0;
	case CONTROL:
		measurement->launch.control = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp measurement_options = {
	(const struct argp_option[]){
		{ "passes", PASSES, NULL, 0,
		  "Run once for each set of events that fits, rather than multiplex" },
		{ "no-thp", NO_THP, NULL, 0, "Turn transparent huge pages off for the command" },
		{ "no-aslr", NO_ASLR, NULL, 0, "Turn address randomisation off for the command" },
		{ "control", CONTROL, "fifo:CTL[,ACK]", 0,
		  "Serve these FIFOs (or fd:CTL[,ACK]) rather than new ones" },
		{ 0 },
	},
	parse_measurement,
	.children =
		(const struct argp_child[]){
			{ &event_options }, { &filter_options }, { &subject_options }, { 0 } },
};

static error_t parse_recording(int key, char *, struct argp_state *state)
{
	struct measurement *measurement = state->input;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &measurement->sampling.options;
	else if (key == TRACE)
		measurement->traces = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp recording_options = {
	(const struct argp_option[]){
		{ "trace", TRACE, NULL, 0,
		  "Record every call with its counts, in a file beside the result" },
		{},
	},
	parse_recording,
	.children = (const struct argp_child[]){ { &sampling_options }, {} },
};

/* Counters are planned around what sampling takes, and must not be multiplexed on its account. */
static bool plan_pass(struct measurement *measurement, size_t pass, struct error *error)
{
	const struct events *events = &measurement->selection.events;
	CLEANUP(group_finish) struct group reserved = { 0 };
	plan_finish(&measurement->plan);
	measurement->planning.pass = pass;
	if (!sampling_reserve(&measurement->sampling, &reserved, error) ||
	    !plan_init(&measurement->plan, events, &measurement->planning, error))
		return false;
	if (!measurement->plan.multiplexed || !reserved.fds.count)
		return true;
	CLEANUP(plan_finish) struct plan alone = { 0 };
	group_finish(&reserved);
	return plan_init(&alone, events, &measurement->planning, error) &&
	       (alone.multiplexed ||
		fail(error,
		     "sampling takes hardware counters that these events need to be exact; count fewer, or add --passes"));
}

/* Every trial goes into the one trace, which the first that counts starts. */
static bool start_trace(struct measurement *measurement, const struct trial *trial,
			struct error *error)
{
	if (!measurement->traces || measurement->trace)
		return true;
	if (!strcmp(trial->output, "-") || text_starts_with(trial->output, "/dev/std") ||
	    !strcmp(trial->output, "/dev/null"))
		return fail(
			error,
			"--trace writes a file beside the result, so the result needs a file of its own");
	if (measurement->plan.multiplexed)
		return fail(
			error,
			"--trace needs exact counts for each call, and these events do not fit at once; count fewer, or add --passes");
	measurement->trace = trace_writer_create(trial->output, error);
	return measurement->trace;
}

static void record_options(const struct measurement *measurement, struct properties *settings)
{
	if (measurement->planning.passes)
		properties_set(settings, "passes", "%zu", measurement->plan.passes ?: 1);
	if (measurement->traces)
		properties_set(settings, "trace", "on");
	sampling_options_record(&measurement->sampling.options, settings);
}

static bool measure(void *context, const struct trial *trial, struct result *result,
		    bool *interrupted, struct error *error)
{
	struct measurement *measurement = context;
	struct launch launch = measurement->launch;
	launch.command = trial->command;
	launch.pin = trial->pin;
	launch.session.plan = &measurement->plan;
	launch.sampling = &measurement->sampling;
	launch.session.sampled = launch.sampling->events.count && !trial->pass;
	if (!start_trace(measurement, trial, error))
		return false;
	launch.session.trace = trial->warmup ? NULL : measurement->trace;
	if ((trial->pass != measurement->planning.pass &&
	     !plan_pass(measurement, trial->pass, error)) ||
	    !launch_run(&launch, result, interrupted, error))
		return false;
	selection_describe(&measurement->selection, result);
	record_options(measurement, &result->settings);
	return true;
}

static void conclude(void *context, bool replace, struct result *result)
{
	struct measurement *measurement = context;
	if (measurement->trace)
		trace_writer_commit(measurement->trace, replace, result);
}

bool measurement_instrument(struct measurement *measurement, struct instrument *instrument,
			    struct error *error)
{
	EACH(pid, measurement->planning.subject.processes) {
		AUTO_FREE char *program = xasprintf("/proc/%d/exe", *pid);
		input_files_add(program);
	}
	measurement->planning.keep_uncountable = measurement->selection.metrics.count;
	if (!selection_complete(&measurement->selection, error) ||
	    !sampling_prepare(&measurement->sampling, error) || !plan_pass(measurement, 0, error))
		return false;
	*instrument =
		(struct instrument){ measure, measurement, measurement->plan.passes, conclude };
	return true;
}

void measurement_finish(struct measurement *measurement)
{
	trace_writer_destroy(measurement->trace);
	plan_finish(&measurement->plan);
	sampling_finish(&measurement->sampling);
	event_selection_finish(&measurement->selection);
	filter_finish(&measurement->launch.session.filter);
	subject_finish(&measurement->planning.subject);
}
