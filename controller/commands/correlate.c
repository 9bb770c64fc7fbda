/* perfroi correlate: how far a simulator's regions are from the hardware's. */
#include "analysis/correlation_options.h"
#include "analysis/correlation_suite.h"
#include "base/option.h"
#include "commands/command.h"
#include "report/pair_output.h"

enum { MAP = 256, RAW, PER_CALL, MAX_ERROR, MAX_MAPE };
enum { EXIT_OVER_LIMIT = 1 };

struct arguments {
	struct strings paths;
	struct pair_output output;
	struct correlation_options options;
	bool raw;
};

static const struct argp_option options[] = {
	{ "event", 'e', "NAMES", 0, "Compare only these events and metrics" },
	{ "map", MAP, "A=B", 0, "Pair an event or formula of A with one of B" },
	{ "per-call", PER_CALL, NULL, 0, "Compare the mean call, and not the sum of a run" },
	{ "raw", RAW, NULL, 0, "Leave the marks' own cost in" },
	{ "max-error", MAX_ERROR, "[NAME=]PERCENT", 0, "Exit with 1 if any region is further off" },
	{ "max-mape", MAX_MAPE, "[NAME=]PERCENT", 0, "Exit with 1 if the mean error is greater" },
	{ "format", 'f', "FORMAT", 0,
	  "table, json, csv, markdown, latex, html or svg (default: by the name of FILE)" },
	{ "output", 'o', "FILE", 0, "Write here, and not to standard output" },
	{ 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct error error = { 0 };
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->output.chart;
		return 0;
	case 'e':
		strings_split(&arguments->options.only, value, ",");
		return 0;
	case MAP:
		return option_check(
			state, correlation_add_mapping(&arguments->options, value, &error), &error);
	case PER_CALL:
		arguments->options.per_call = true;
		return 0;
	case RAW:
		arguments->raw = true;
		return 0;
	case MAX_ERROR:
	case MAX_MAPE:
		return option_check(
			state,
			correlation_add_limit(&arguments->options, value, key == MAX_MAPE, &error),
			&error);
	case 'f':
		arguments->output.format_name = value;
		return 0;
	case 'o':
		arguments->output.path = value;
		return 0;
	case ARGP_KEY_ARG:
		strings_add(&arguments->paths, value);
		return 0;
	case ARGP_KEY_END:
		if (arguments->paths.count != SIDES)
			argp_error(state, "give two results, or two directories of them");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	options, parse_option, "A B",
	"Lines up the regions and events of two results, or of two directories of results. A is "
	"the reference, usually the hardware."
	"\vExample: perfroi correlate --max-error instructions=1% hardware.json gem5.json",
	(const struct argp_child[]){ { &chart_options }, { 0 } }
};

static void arguments_finish(struct arguments *arguments)
{
	correlation_options_finish(&arguments->options);
	strings_finish(&arguments->paths);
}

static bool correlate(struct arguments *arguments, struct strings *breaches, struct error *error)
{
	CLEANUP(suites_finish) struct suite suites[SIDES] = { 0 };
	CLEANUP(correlation_finish) struct correlation correlation = { 0 };
	CLEANUP(strings_finish) struct strings skipped = { 0 };
	if (!pair_output_prepare(&arguments->output, true, &arguments->paths, error) ||
	    !suites_read(suites, arguments->paths.items, &skipped, error))
		return false;
	if (skipped.count) {
		AUTO_FREE char *first = text_printable(skipped.items[0]);
		fprintf(stderr, "perfroi: passed over %s%s: not a result\n", first,
			skipped.count > 1 ? " and others like it" : "");
	}
	for (enum side side = SIDE_A; arguments->raw && side < SIDES; side++)
		EACH(benchmark, suites[side].benchmarks)
			if (benchmark->result.net)
				return fail(
					error,
					"--raw needs the results as they were measured, and %s holds --net figures",
					suites[side].name);
	return (arguments->raw || suites_allow_for_marks(suites, error)) &&
	       correlation_init(&correlation, suites, &arguments->options, error) &&
	       correlation_output(&correlation, &arguments->output, error) &&
	       correlation_check(&correlation, &arguments->options, breaches, error);
}

static int correlate_main(int argc, char **argv)
{
	CLEANUP(arguments_finish) struct arguments arguments = { .output.path = "-" };
	CLEANUP(strings_finish) struct strings breaches = { 0 };
	struct error error = { 0 };
	command_parse(&argp, argc, argv, false, &arguments);
	if (!correlate(&arguments, &breaches, &error))
		return command_failed(&error);
	EACH(breach, breaches) {
		fail(&error, "%s", *breach);
		command_failed(&error);
	}
	return breaches.count ? EXIT_OVER_LIMIT : 0;
}

const struct command correlate_command = { "correlate",
					   "Line up a simulator's regions with the hardware's",
					   correlate_main };
