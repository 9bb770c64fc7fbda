/* perf stat's options, as scripts spell them. */
#pragma once

#include <argp.h>

#include "counting/plan.h"
#include "report/perf_stat.h"

/* perf's exit statuses. */
enum { EXIT_PERF_USAGE = 129, EXIT_PERF_CONFLICT = 234, EXIT_PERF_FAILURE = 255 };

struct request {
	char *const *command; /* may be empty */
	struct events events;
	struct plan_options planning;
	unsigned detail;
	bool no_events, by_cpu, raw, verbose;

	const char *control;
	bool starts_closed;
	uint64_t delay, interval, timeout; /* milliseconds; 0 for none */
	uint64_t interval_count;
	bool summary, no_summary_field;

	uint64_t runs; /* 0 for ever */
	bool sync;
	char *before, *after; /* shell commands around each run */

	struct perf_report report; /* all but its stream */
	const char *output;
	bool append;
	uint64_t log_fd;
	char *title;
};

/* Its input is a struct request. */
extern const struct argp request_options;
/* Takes the command, and refuses options that do not go together. */
bool request_complete(struct request *request, char *const *command, struct error *error);
void request_finish(struct request *request);
