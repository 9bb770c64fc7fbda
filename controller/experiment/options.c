/* The options of experiment.h. */
#include "base/option.h"
#include "experiment/experiment.h"

enum { WARMUP = 0x6500, SWEEP, PARAM, PIN, IGNORE_FAILURE };

static error_t parse_trial_option(int key, char *text, struct argp_state *state)
{
	struct experiment *experiment = state->input;
	struct error error = { 0 };
	bool accepted = true;
	switch (key) {
	case 'r':
		accepted = text_to_count(text, "-r", 1, EXPERIMENT_MOST_RUNS, &experiment->runs,
					 &error);
		break;
	case WARMUP:
		accepted = text_to_count(text, "--warmup", 0, EXPERIMENT_MOST_RUNS,
					 &experiment->warmups, &error);
		break;
	case SWEEP:
		accepted = sweep_parse(&experiment->sweep, text, &error);
		break;
	case PIN:
		experiment->pin = text;
		break;
	case IGNORE_FAILURE:
		experiment->ignore_failure = true;
		break;
	case ARGP_KEY_FINI:
		EACH(axis, experiment->sweep.axes)
			if (properties_get(&experiment->params, axis->name))
				accepted = fail(&error, "%s is both a --sweep and a --param",
						axis->name);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return option_check(state, accepted, &error);
}

const struct argp trial_options = {
	(const struct argp_option[]){
		{ "repeat", 'r', "N", 0, "Measure N runs of each point" },
		{ "warmup", WARMUP, "N", 0, "First make N runs of each point that do not count" },
		{ "sweep", SWEEP, "NAME=VALUES", 0,
		  "Put each value in place of {NAME}: a,b,c or 1..8 or 0..100:10 or 4k..64M:x2" },
		{ "pin", PIN, "CPUS", 0, "Run the command on these CPUs, such as 2 or 0-3,8" },
		{ "ignore-failure", IGNORE_FAILURE, NULL, 0,
		  "Count a run whatever code it exits with" },
		{ 0 },
	},
	parse_trial_option,
};

static error_t parse_output_option(int key, char *text, struct argp_state *state)
{
	struct experiment *experiment = state->input;
	struct error error = { 0 };
	if (key == PARAM)
		return option_check(state, param_parse(&experiment->params, text, &error), &error);
	if (key == 'o')
		experiment->output = text;
	else if (key == 'q')
		experiment->quiet = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp output_options = {
	(const struct argp_option[]){
		{ "output", 'o', "FILE", 0,
		  "Write the result here, not to perfroi.json; - is standard output, and {rank}, "
		  "{host} and {job} are filled in" },
		{ "param", PARAM, "NAME=VALUE", 0, "Label the result" },
		{ "quiet", 'q', NULL, 0, "Print no table and no progress bar" },
		{ 0 },
	},
	parse_output_option,
};

static error_t share_input(int key, char *text, struct argp_state *state)
{
	(void)text;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = state->child_inputs[1] = state->input;
	return 0;
}

const struct argp experiment_options = {
	.parser = share_input,
	.children = (const struct argp_child[]){ { &output_options }, { &trial_options }, { 0 } },
};
