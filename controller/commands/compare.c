/* perfroi compare: two results, or two commands that take turns, and a gate on the changes. */
#include <stdlib.h>
#include <string.h>

#include "base/option.h"
#include "commands/command.h"
#include "compare/compare_run.h"

enum {
	FAIL_ABOVE = 0x6300,
	FAIL_BELOW,
	STATISTIC,
	SHOW,
	CONFIDENCE,
	SELF,
	NET,
	MAX_RUNS,
	MAX_TIME
};

static bool parse_confidence(const char *text, double *confidence, struct error *error)
{
	char *end;
	*confidence = strtod(text, &end);
	*confidence /= *confidence < 1 && !*end ? 1 : 100;
	return (*confidence >= 0.8 && *confidence <= 0.999999 && (!*end || !strcmp(end, "%"))) ||
	       fail(error, "--confidence takes 80%% to 99.9999%%, not '%s'", text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct compare_run *run = state->input;
	struct error error = { 0 };
	bool accepted = true;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &run->output.chart;
		state->child_inputs[1] = &run->experiment;
		state->child_inputs[2] = &run->measurement;
		break;
	case FAIL_ABOVE:
	case FAIL_BELOW:
		accepted = comparison_add_gate(&run->comparison, text, key == FAIL_BELOW, &error);
		break;
	case STATISTIC:
		run->comparison.statistic = text;
		break;
	case SHOW:
		strings_add(&run->comparison.measures, text);
		break;
	case CONFIDENCE:
		accepted = parse_confidence(text, &run->comparison.confidence, &error);
		break;
	case MAX_RUNS:
		accepted = text_to_count(text, "--max-runs", 1, EXPERIMENT_MOST_RUNS,
					 &run->max_runs, &error);
		break;
	case MAX_TIME:
		accepted = text_to_count(text, "--max-time, in seconds,", 1, UINT32_MAX,
					 &run->max_seconds, &error);
		break;
	case 'f':
		run->output.format_name = text;
		break;
	case 'o':
		run->output.path = text;
		break;
	case SELF:
	case NET:
		*(key == SELF ? &run->deductions.self : &run->deductions.net) = true;
		break;
	case ARGP_KEY_ARG:
		strings_add(&run->files, text);
		break;
	case ARGP_KEY_END:
		if (run->files.count != (run->commands[0] ? 0 : 2))
			argp_error(state, "name two results, or two commands as -- A... -- B...");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return option_check(state, accepted, &error);
}

static const struct argp argp = {
	(const struct argp_option[]){
		{ "fail-above", FAIL_ABOVE, "EVENT=N%", 0,
		  "Fail if an event or metric rises by more than this in any region" },
		{ "fail-below", FAIL_BELOW, "EVENT=N%", 0, "Fail if it falls by more than this" },
		{ "statistic", STATISTIC, "NAME", 0,
		  "Compare each run's sum, mean, min, max, stddev, p50, p90 or p99, not its cost per unit of work or per call" },
		{ "show", SHOW, "NAME", 0,
		  "Compare this event, metric or formula, not every event; may be repeated" },
		{ "confidence", CONFIDENCE, "N%", 0,
		  "For all the intervals together (default 95%)" },
		{ "max-runs", MAX_RUNS, "N", 0,
		  "The most runs of each command that a gate takes to decide (default 20480)" },
		{ "max-time", MAX_TIME, "SECONDS", 0,
		  "Start no round of runs that would end later than this (default 600)" },
		{ "self", SELF, NULL, 0, "Take nested regions out of those around them" },
		{ "net", NET, NULL, 0, "Take the marks' own cost out" },
		{ "format", 'f', "FORMAT", 0,
		  "table, markdown, csv, latex, html or svg (default: by the name after -o)" },
		{ "output", 'o', "FILE", 0, "Write here, not to standard output" },
		{ 0 },
	},
	parse_option,
	"A.json B.json\n-- COMMAND_A... -- COMMAND_B...",
	"Says how each region changed from A to B, with intervals from the variation between runs. "
	"Two commands take turns, 20 times each after a warm-up, and then for as long as a gate is undecided.\v"
	"With a gate, the exit status is 0 for a pass, 1 for a change past the limit, 2 for too few "
	"runs, 3 for a missing region, 4 for an event without a number, 5 for a failed run, and 6 for "
	"results that are incomplete or have different filters.\n\n"
	"Examples:\n"
	"  perfroi compare --fail-above 'time=5%' -- ./old -- ./new\n"
	"  perfroi compare --format markdown base.json head.json",
	(const struct argp_child[]){
		{ &chart_options, 0, "Charts:", 3 },
		{ &trial_options, 0, "How often to run two commands:", 2 },
		{ &measurement_options, 0, "What to count, or to choose from two results:", 1 },
		{ 0 } },
};

/* Cuts `-- A... -- B...` off the end of the arguments. One `--` alone only ends the options. */
static bool split_commands(int *argc, char **argv, char **commands[2], struct error *error)
{
	int dashes[2], found = 0;
	for (int i = 1; i < *argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (found == 2)
			return fail(
				error,
				"a third -- leaves it unclear where command B starts; put the commands in sh -c '...'");
		dashes[found++] = i;
	}
	if (found < 2)
		return true;
	for (int i = 0; i < 2; i++) {
		argv[dashes[i]] = NULL;
		commands[i] = argv + dashes[i] + 1;
	}
	*argc = dashes[0];
	return (*commands[0] && *commands[1]) ||
	       fail(error, "a command is missing: write -- COMMAND_A... -- COMMAND_B...");
}

static int compare_main(int argc, char **argv)
{
	CLEANUP(compare_run_finish)
	struct compare_run run = { .output.path = "-",
				   .experiment.warmups = COMPARE_DEFAULT_WARMUPS };
	struct error error = { 0 };
	int status = 0;
	if (!split_commands(&argc, argv, run.commands, &error))
		return command_failed(&error);
	command_parse(&argp, argc, argv, false, &run);
	option_list_given(&argp, argc, argv, &run.given_options);
	return compare_run_execute(&run, &status, &error) ? status : command_failed(&error);
}

const struct command compare_command = { "compare",
					 "Say what changed between two results, and gate on it",
					 compare_main };
