#include "stat/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/input_files.h"
#include "base/option.h"
#include "base/redaction.h"
#include "session/subject.h"
#include "stat/choice.h"

enum {
	APPEND_OUTPUT = 0x700,
	LOG_FD,
	CONTROL,
	INTERVAL_COUNT,
	TIMEOUT,
	SCALE,
	NO_SCALE,
	NO_BIG_NUM,
	SUMMARY,
	NO_CSV_SUMMARY,
	TABLE,
	PRE,
	POST,
	FIRST_LACKING
};

static const struct argp_option options[] = {
	{ .doc = "What to count:", .group = 1 },
	{ "event", 'e', "EVENTS", 0, "Count these; may be repeated" },
	{ "detailed", 'd', NULL, 0, "Add cache events; -dd and -ddd add more" },
	{ "null", 'n', NULL, 0, "Count nothing but the time" },
	{ "no-inherit", 'i', NULL, 0, "Leave out the command's children and later threads" },
	{ "pid", 'p', "PIDS", 0, "Count these running processes" },
	{ "tid", 't', "TIDS", 0, "Count these running threads" },
	{ "all-cpus", 'a', NULL, 0, "Count every CPU" },
	{ "cpu", 'C', "CPUS", 0, "Count these CPUs, such as 0-3,8" },
	{ .doc = "When:", .group = 2 },
	{ "delay", 'D', "MS", 0, "Start counting after MS; -1 waits for 'enable'" },
	{ "control", CONTROL, "fifo:CTL[,ACK]", 0,
	  "Obey 'enable' and 'disable' on these FIFOs (or fd:CTL[,ACK])" },
	{ "interval-print", 'I', "MS", 0, "Print the counts of every MS" },
	{ "interval-count", INTERVAL_COUNT, "N", 0, "Stop counting after N intervals" },
	{ "timeout", TIMEOUT, "MS", 0, "Stop, and end the command, after MS" },
	{ "repeat", 'r', "N", 0, "Print the mean and noise of N runs; 0 prints each, for ever" },
	{ "pre", PRE, "COMMAND", 0, "Run this shell command before each run" },
	{ "post", POST, "COMMAND", 0, "Run this shell command after each run" },
	{ "sync", 'S', NULL, 0, "Call sync() before each run" },
	{ .doc = "Output:", .group = 3 },
	{ "field-separator", 'x', "TEXT", 0, "Print fields with TEXT between them; \\t is a tab" },
	{ "json-output", 'j', NULL, 0, "Print a JSON object for each line" },
	{ "output", 'o', "FILE", 0, "Write to FILE, and not to standard error" },
	{ "append", APPEND_OUTPUT, NULL, 0, "Add to FILE" },
	{ "log-fd", LOG_FD, "N", 0, "Write to descriptor N" },
	{ "no-aggr", 'A', NULL, 0, "With -a or -C, print each CPU apart" },
	{ "no-scale", NO_SCALE, NULL, 0, "Do not scale multiplexed counts" },
	{ "no-big-num", NO_BIG_NUM, NULL, 0, "Print no thousands' separators" },
	{ "summary", SUMMARY, NULL, 0, "After the intervals, print the totals" },
	{ "no-csv-summary", NO_CSV_SUMMARY, NULL, 0, "Give those totals no field 'summary'" },
	{ "table", TABLE, NULL, 0, "With -r, list each run's time" },
	{ "verbose", 'v', NULL, 0, "Say why each event that has no count has none" },
	{ "scale", SCALE, NULL, OPTION_HIDDEN },
	{ "big-num", 'B', NULL, OPTION_HIDDEN },
	{ NULL, 'h', NULL, OPTION_HIDDEN },
	{ 0 },
};

#define LACKS(name, key) { name, key, "", OPTION_HIDDEN | OPTION_ARG_OPTIONAL }
#define LACKS_LONG(name) LACKS(name, FIRST_LACKING + __COUNTER__)

static const struct argp_option lacking[] = {
	LACKS("cgroup", 'G'),	       LACKS("group", 'g'),
	LACKS("metrics", 'M'),	       LACKS("transaction", 'T'),
	LACKS("bpf-prog", 'b'),	       LACKS_LONG("all-kernel"),
	LACKS_LONG("all-user"),	       LACKS_LONG("bpf-attr-map"),
	LACKS_LONG("bpf-counters"),    LACKS_LONG("cputype"),
	LACKS_LONG("filter"),	       LACKS_LONG("for-each-cgroup"),
	LACKS_LONG("hybrid-merge"),    LACKS_LONG("interval-clear"),
	LACKS_LONG("iostat"),	       LACKS_LONG("metric-no-group"),
	LACKS_LONG("metric-no-merge"), LACKS_LONG("metric-no-threshold"),
	LACKS_LONG("metric-only"),     LACKS_LONG("no-merge"),
	LACKS_LONG("per-cache"),       LACKS_LONG("per-cluster"),
	LACKS_LONG("per-core"),	       LACKS_LONG("per-die"),
	LACKS_LONG("per-node"),	       LACKS_LONG("per-socket"),
	LACKS_LONG("per-thread"),      LACKS_LONG("percore-show-thread"),
	LACKS_LONG("pfm-events"),      LACKS_LONG("quiet"),
	LACKS_LONG("smi-cost"),	       LACKS_LONG("td-level"),
	LACKS_LONG("topdown"),	       { 0 },
};

static error_t refuse(int key, char *value, struct argp_state *state)
{
	const struct argp_option *option = lacking;
	(void)value;
	while (option->name && option->key != key)
		option++;
	if (!option->name)
		return ARGP_ERR_UNKNOWN;
	struct error error = { 0 };
	char letter[] = { ' ', '(', '-', (char)key, ')', 0 };
	return option_check(state,
			    fail(&error, "perf's option --%s%s is not supported; %s", option->name,
				 key < FIRST_LACKING ? letter : "",
				 key == 'M' || strstr(option->name, "topdown")
					 ? "'perfroi run -M' has sets of metrics"
					 : "--help lists those that are"),
			    &error);
}

/* -p, -t, -a and -C mean what they do to `run`, and choose the title. */
static error_t parse_subject(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	struct argp_state inner = *state;
	inner.input = &request->planning.subject;
	if (key == 'a' || (!request->title && (key == 'p' || key == 't' || key == 'C'))) {
		free(request->title);
		request->title = xasprintf(key == 'p'	? "process id '%s'"
					   : key == 't' ? "thread id '%s'"
					   : key == 'C' ? "'CPU(s) %s'"
							: "'%s'",
					   value ?: "system wide");
	}
	return subject_options.parser(key, value, &inner);
}

static bool take_number(struct request *request, int key, const char *value, struct error *error)
{
	switch (key) {
	case 'D':
		if (!text_to_count(value + (*value == '-'), "-D", 0, INT32_MAX, &request->delay,
				   error))
			return false;
		request->starts_closed = request->delay;
		request->delay *= *value != '-';
		return true;
	case 'I':
		return text_to_count(value, "-I", 0, INT32_MAX, &request->interval, error);
	case 'r':
		return text_to_count(value, "-r", 0, INT32_MAX, &request->runs, error);
	case INTERVAL_COUNT:
		return text_to_count(value, "--interval-count", 0, INT32_MAX,
				     &request->interval_count, error);
	case TIMEOUT:
		return text_to_count(value, "--timeout", 0, INT32_MAX, &request->timeout, error);
	default:
		return text_to_count(value, "--log-fd", 0, INT32_MAX, &request->log_fd, error);
	}
}

static bool take_switch(struct request *request, int key)
{
	const struct {
		int key;
		bool *flag, value;
	} switches[] = {
		{ 'n', &request->no_events, true },
		{ 'i', &request->planning.subject.no_inherit, true },
		{ 'S', &request->sync, true },
		{ 'A', &request->by_cpu, true },
		{ 'v', &request->verbose, true },
		{ APPEND_OUTPUT, &request->append, true },
		{ NO_SCALE, &request->raw, true },
		{ SCALE, &request->raw, false },
		{ NO_BIG_NUM, &request->report.ungrouped, true },
		{ 'B', &request->report.ungrouped, false },
		{ SUMMARY, &request->summary, true },
		{ NO_CSV_SUMMARY, &request->no_summary_field, true },
		{ TABLE, &request->report.table, true },
	};
	for (size_t i = 0; i < LENGTH(switches); i++)
		if (switches[i].key == key) {
			*switches[i].flag = switches[i].value;
			return true;
		}
	return false;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	struct error error = { 0 };
	switch (key) {
	case ARGP_KEY_INIT:
		argp_err_exit_status = EXIT_PERF_USAGE;
		request->runs = 1;
		return 0;
	case 'e':
		return option_check(state, choice_add(&request->events, value, &error), &error);
	case 'D':
	case 'I':
	case 'r':
	case INTERVAL_COUNT:
	case TIMEOUT:
	case LOG_FD:
		return option_check(state, take_number(request, key, value, &error), &error);
	case 'p':
	case 't':
	case 'a':
	case 'C':
	case ARGP_KEY_SUCCESS:
		return parse_subject(key, value, state);
	case 'd':
		request->detail++;
		return 0;
	case 'j':
		request->report.format = PERF_JSON;
		return 0;
	case 'x':
		request->report.separator = strcmp(value, "\\t") ? value : "\t";
		return 0;
	case 'o':
		request->output = strcmp(value, "-") ? value : NULL;
		return 0;
	case CONTROL:
		request->control = value;
		return 0;
	case PRE:
		request->before = value;
		return 0;
	case POST:
		request->after = value;
		return 0;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		return 0;
	default:
		return take_switch(request, key) ? 0 : ARGP_ERR_UNKNOWN;
	}
}

const struct argp request_options = {
	options,
	parse,
	.children =
		(const struct argp_child[]){ { &(const struct argp){ lacking, refuse } }, { 0 } },
};

static bool check(const struct request *request, struct error *error)
{
	const char *first = request->command[0] ?: "";
	if (!strcmp(first, "record") || !strcmp(first, "report"))
		return fail(error, "'perf stat %s' is not supported; 'perfroi run' keeps a result",
			    first);
	if (request->output && request->log_fd)
		return fail(error, "-o and --log-fd both say where to write; choose one");
	if (request->report.separator && request->report.format == PERF_JSON)
		return fail(error, "-x and -j are two formats; choose one");
	if (request->interval_count && !request->interval)
		return fail(error, "--interval-count counts the intervals of -I, which is missing");
	if (request->summary && !request->interval)
		return fail(error, "--summary totals the intervals of -I, which is missing");
	if (request->no_summary_field && !(request->summary && request->report.separator))
		return fail(error, "--no-csv-summary applies only with both --summary and -x");
	if (request->append && !request->output && !request->log_fd)
		return fail(error, "--append adds to the file of -o or --log-fd, which is missing");
	if (request->report.table && request->runs < 2)
		return fail(error, "--table lists the runs of -r, which is missing");
	if (request->report.table &&
	    (request->report.separator || request->report.format == PERF_JSON))
		return fail(
			error,
			"--table is a part of the plain output, and does not apply to -x or -j");
	if (request->no_events && (request->events.count || request->detail))
		return fail(error, "--null counts no events, so %s does not apply",
			    request->detail ? "--detailed" : "--event");
	if (request->by_cpu && !request->planning.subject.on_cpus)
		return fail(error, "-A prints each CPU apart, so it needs -a or -C");
	return true;
}

static bool counts_only_sockets(const struct events *events)
{
	bool any = false;
	EACH(event, *events) {
		if (event->kind != EVENT_SOCKET && event->kind != EVENT_DURATION)
			return false;
		any |= event->kind == EVENT_SOCKET;
	}
	return any;
}

bool request_complete(struct request *request, char *const *command, struct error *error)
{
	struct subject *chosen = &request->planning.subject;
	request->command = command;
	if (!request->title && (!*command || counts_only_sockets(&request->events))) {
		chosen->on_cpus = true;
		chosen->cpus = *cpus_online();
		request->title = xstrdup("'system wide'");
	} else if (!request->title) {
		CLEANUP(strings_finish) struct strings words = { 0 };
		record_command(&words, command);
		AUTO_FREE char *line = strings_join(&words, " ");
		request->title = xasprintf("'%s'", line);
	}
	input_files_add_command(command);
	input_files_add_command(
		(char *[]){ "/bin/sh", request->before ?: "", request->after ?: "", nullptr });
	if (!check(request, error) ||
	    (!request->no_events &&
	     !choice_complete(&request->events, chosen->on_cpus, request->detail, error)))
		return false;

	request->planning.keep_uncountable = request->planning.time_software = true;
	request->report.title = request->title;
	request->report.repeated = request->runs > 1;
	request->report.summary_field = request->summary && !request->no_summary_field;
	if (request->report.separator)
		request->report.format = PERF_CSV;
	return true;
}

void request_finish(struct request *request)
{
	events_finish(&request->events);
	subject_finish(&request->planning.subject);
	free(request->title);
}
