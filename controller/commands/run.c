/* perfroi run: measures the regions of a command. */
#include "commands/command.h"
#include "experiment/measurement.h"
#include "session/subject.h"

struct run {
	struct measurement measurement;
	struct experiment experiment;
};

static void run_finish(struct run *run)
{
	measurement_finish(&run->measurement);
	experiment_finish(&run->experiment);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct run *run = state->input;
	(void)value;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = &run->measurement;
	state->child_inputs[1] = &run->measurement;
	state->child_inputs[2] = &run->experiment;
	return 0;
}

static const struct argp options = {
	.parser = parse,
	.args_doc = "-- COMMAND [ARGUMENT...]",
	.doc = "Measure the regions of a command. In COMMAND, {ctl} and {ack} become the paths of "
	       "the control FIFOs.\v"
	       "Example:\n  perfroi run -e page-faults,task-clock -o solve.json -- ./solver input.dat",
	.children =
		(const struct argp_child[]){
			{ &measurement_options, 0, "What to count:", 1 },
			{ &recording_options, 0, "Where inside regions the cost is:", 2 },
			{ &experiment_options, 0, "How often, and where the result goes:", 3 },
			{ 0 } },
};

static int run_main(int argc, char **argv)
{
	CLEANUP(run_finish) struct run run = { 0 };
	struct instrument instrument;
	struct error error = { 0 };
	int status, first = command_parse(&options, argc, argv, true, &run);
	if (first == argc && !subject_is_chosen(&run.measurement.planning.subject)) {
		fail(&error, "there is no command to run; write 'perfroi run -- COMMAND'");
		return command_failed(&error);
	}
	const struct launch *launch = &run.measurement.launch;
	const char *unused = run.experiment.pin		       ? "--pin"
			     : run.experiment.runs	       ? "--repeat"
			     : run.experiment.warmups	       ? "--warmup"
			     : run.experiment.ignore_failure   ? "--ignore-failure"
			     : run.measurement.planning.passes ? "--passes"
			     : launch->no_thp		       ? "--no-thp"
			     : launch->no_aslr		       ? "--no-aslr"
							       : nullptr;
	if (first == argc && unused) {
		fail(&error, "%s applies to a command, and there is none", unused);
		return command_failed(&error);
	}
	if (!measurement_instrument(&run.measurement, &instrument, &error) ||
	    !experiment_conduct(&run.experiment, argv + first, &instrument, &status, &error))
		return command_failed(&error);
	return status;
}

const struct command run_command = { "run", "Measure the regions of a command", run_main };
