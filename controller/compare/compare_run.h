/* Gets two results, from files or by running two commands in turn, and reports their comparison. */
#pragma once

#include "analysis/comparison.h"
#include "experiment/measurement.h"
#include "report/pair_output.h"
#include "report/view.h"

constexpr uint64_t COMPARE_DEFAULT_RUNS = 20;
constexpr uint64_t COMPARE_DEFAULT_WARMUPS = 1;
constexpr uint64_t COMPARE_DEFAULT_MAX_RUNS = 20480;
constexpr uint64_t COMPARE_DEFAULT_MAX_SECONDS = 600;

struct compare_run {
	struct comparison_options comparison;
	struct view deductions;
	struct experiment experiment;
	struct measurement measurement;
	struct pair_output output;
	struct strings files;
	char **commands[2]; /* where they are to be run */
	/* Past either, an undecided gate gets no further round of runs. */
	uint64_t max_runs, max_seconds;
	struct strings given_options; /* their long names */
};

/* `*status` is the gate's verdict. */
[[nodiscard]] bool compare_run_execute(struct compare_run *run, int *status, struct error *error);
void compare_run_finish(struct compare_run *run);
