/* perfroi report: a saved result, in any format. */
#include <stdlib.h>
#include <string.h>

#include "base/option.h"
#include "commands/command.h"
#include "report/formats.h"

struct options {
	const char *output;
	const char *format;
	struct view view;
};

/* Commas part the events, but for those between the slashes of cpu/event=1,umask=2/. */
static void add_events(struct strings *events, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	bool in_terms = false;
	for (char *c = copy; *c; c++) {
		if (*c == '/')
			in_terms = !in_terms && strchr(c + 1, '/');
		if (*c == ',' && !in_terms)
			*c = '\n';
	}
	strings_split(events, copy, "\n");
}

static bool set_cutoff(struct view *view, const char *text, struct error *error)
{
	char *end;
	view->statistics = true;
	view->cutoff = strtod(text, &end);
	return (end > text && !*end && view->cutoff >= 0) ||
	       fail(error, "--cutoff takes a number such as 0.01, not '%s'", text);
}

static bool set_per(struct view *view, const char *text, struct error *error)
{
	view->statistics = true;
	view->per_work = !strcasecmp(text, "work");
	return view->per_work || !strcasecmp(text, "call") ||
	       fail(error, "--per takes call or work, not '%s'", text);
}

enum { ONLY = 256, EXCLUDE, METRIC, SELF, INCLUSIVE, NET, RUNS, STATS, PER, CUTOFF, HOT };

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;
	struct view *view = &options->view;
	struct error error = { 0 };
	bool accepted = true;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &view->chart;
		break;
	case ARGP_KEY_ARG:
		accepted = !state->arg_num ||
			   fail(&error, "it reads one result; 'perfroi merge' joins several");
		view->input = text;
		break;
	case 'o':
		options->output = text;
		break;
	case 'f':
		options->format = text;
		break;
	case 'e':
		add_events(&view->events, text);
		break;
	case 's':
		view->sort = text;
		break;
	case 'n':
		accepted = text_to_count(text, "--top", 1, UINT32_MAX, &view->top, &error);
		break;
	case 't':
	case RUNS:
		accepted =
			view->breakdown != (key == RUNS ? BY_PART : BY_RUN) ||
			fail(&error, "--threads and --runs each break a region down; choose one");
		view->breakdown = key == RUNS ? BY_RUN : BY_PART;
		break;
	case ONLY:
	case EXCLUDE:
		strings_add(key == ONLY ? &view->only : &view->exclude, text);
		break;
	case METRIC:
		accepted = definitions_add(&view->metrics, text, &error);
		break;
	case SELF:
	case INCLUSIVE:
		view->self = key == SELF;
		break;
	case NET:
		view->net = true;
		break;
	case STATS:
		view->statistics = true;
		break;
	case PER:
		accepted = set_per(view, text, &error);
		break;
	case CUTOFF:
		accepted = set_cutoff(view, text, &error);
		break;
	case HOT:
		accepted = text_to_count(text, "--hot", 1, UINT32_MAX, &view->hot_spots, &error);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return option_check(state, accepted, &error);
}

static const struct argp_option option_table[] = {
	{ "format", 'f', "FORMAT", 0,
	  "table, csv, markdown, latex, folded, json, html, svg or trace; by default, what -o's extension says; with none, table" },
	{ "output", 'o', "FILE", 0, "Write here, not to standard output" },
	{ .doc = "Which regions:" },
	{ "only", ONLY, "GLOBS", 0, "Those whose name or path matches" },
	{ "exclude", EXCLUDE, "GLOBS", 0, "All but those" },
	{ "sort", 's', "KEY", 0,
	  "Highest first by time, calls, an event, a metric or a formula; or by name" },
	{ "top", 'n', "N", 0, "The first N, by --sort or else by time" },
	{ .doc = "Which figures:" },
	{ "event", 'e', "EVENTS", 0, "Only these events, in this order" },
	{ "metric", METRIC, "NAME=FORMULA", 0, "Add a metric of your own" },
	{ "self", SELF, NULL, 0, "Less the nested regions of the same scope" },
	{ "inclusive", INCLUSIVE, NULL, 0, "With the nested regions (the default)" },
	{ "net", NET, NULL, 0, "Less the measured cost of the marks" },
	{ .doc = "How much detail:" },
	{ "threads", 't', NULL, 0, "A row for each thread, CPU or rank" },
	{ "ranks", 0, NULL, OPTION_ALIAS },
	{ "runs", RUNS, NULL, 0, "A row for each repeated run" },
	{ "stats", STATS, NULL, 0, "The min, mean, percentiles, max and deviation of a call" },
	{ "per", PER, "call|work", 0, "Those statistics for a call, or for a unit of work" },
	{ "cutoff", CUTOFF, "X", 0, "Those statistics, but for rows whose mean is under X" },
	{ "hot", HOT, "N", 0, "Rows in each list of hot spots (10)" },
	{ 0 },
};

static const struct argp argp = {
	option_table,
	parse_option,
	"[RESULT]",
	"Shows a result: perfroi.json unless another is named; - is standard input.\v"
	"Examples:\n"
	"  perfroi report --self --sort page-faults --top 10\n"
	"  perfroi report --metric 'faults/ms = page-faults / (time / 1e6)'\n"
	"  perfroi report -o regions.csv sweep.json",
	(const struct argp_child[]){ { &chart_options, .header = "For svg:" }, { 0 } },
};

static int report_main(int argc, char **argv)
{
	struct options options = { "-", .view.input = "perfroi.json" };
	struct error error = { 0 };
	command_parse(&argp, argc, argv, false, &options);
	CLEANUP(strings_finish) struct strings given = {};
	option_list_given(&argp, argc, argv, &given);
	bool reported = report_write(options.view, options.format, options.output, &given, &error);
	view_finish(&options.view);
	return reported ? 0 : command_failed(&error);
}

const struct command report_command = { "report",
					"Show a result as a table, CSV, HTML, a plot or a trace",
					report_main };
