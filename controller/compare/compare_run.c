#include "compare/compare_run.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/gauge.h"
#include "analysis/judgement.h"
#include "base/clock.h"
#include "base/option.h"
#include "results/files.h"

/* The options that apply to two files as well as to two commands. */
#define FILE_OPTIONS                                                                                 \
	"fail-above fail-below statistic show confidence self net format output " CHART_OPTION_NAMES \
	" event metrics metric only exclude ignore-failure"

/* Counters in all runs of all regions of one side. Each takes about 110 bytes. */
constexpr uint64_t MAX_COUNTER_COUNT = 1 << 22;

struct sides {
	const struct compare_run *run;
	struct result results[2];
	char *names[2];
	uint64_t start_time;
	const char *stop_reason; /* the limit that ended the rounds, if one did */
};

static void sides_finish(struct sides *sides)
{
	for (size_t i = 0; i < 2; i++) {
		result_finish(&sides->results[i]);
		free(sides->names[i]);
	}
}

static bool check_options(const struct compare_run *run, struct error *error)
{
	const char *refused = option_find_unaccepted(&run->given_options, FILE_OPTIONS);
	if (refused && !run->commands[0])
		return fail(error, "--%s is for two commands, as in -- A... -- B...", refused);
	if (!run->comparison.gates.count && (run->max_runs || run->max_seconds))
		return fail(
			error,
			"--%s limits the runs that a gate takes to decide, and there is no gate; -r sets their number",
			run->max_runs ? "max-runs" : "max-time");
	if (run->max_runs && run->max_runs < run->experiment.runs)
		return fail(error, "--max-runs %" PRIu64 " is less than -r %" PRIu64, run->max_runs,
			    run->experiment.runs);
	return !run->comparison.statistic || statistic_named(run->comparison.statistic, error);
}

static bool take_side(struct result *result, size_t side, void *sides, struct error *)
{
	if (result)
		((struct sides *)sides)->results[side] = TAKE(*result, (struct result){});
	return result;
}

static bool read_sides(struct compare_run *run, struct sides *sides, struct error *error)
{
	const struct event_selection *selection = &run->measurement.selection;
	if (!results_read(&run->files, take_side, sides, error))
		return false;
	for (size_t i = 0; i < 2; i++) {
		sides->names[i] = xstrdup(run->files.items[i]);
		selection_describe(selection, &sides->results[i]);
	}
	EACH(event, selection->events)
		if (!event->optional)
			strings_add(&run->comparison.measures, event->quantity.name);
	EACH(metric, selection->metrics)
		strings_add(&run->comparison.measures, metric->name);
	return true;
}

/* Subtracts from `results` what --self and --net ask for, and compares them. */
static bool compare_results(const struct compare_run *run, struct result results[2],
			    struct comparison *comparison, struct error *error)
{
	for (size_t i = 0; i < 2; i++)
		if ((run->deductions.self || run->deductions.net) &&
		    !view_apply(&run->deductions, &results[i], error))
			return fail(error, "%s: %s", i ? comparison->name_b : comparison->name_a,
				    error->message);
	return comparison_init(comparison, &results[0], &results[1], &run->comparison, error);
}

static bool is_undecided(const struct compare_run *run, const struct result results[2])
{
	CLEANUP(sides_finish) struct sides copies = {};
	CLEANUP(comparison_finish) struct comparison comparison = { xstrdup("A"), xstrdup("B") };
	const bool alters = run->deductions.self || run->deductions.net;
	for (size_t i = 0; alters && i < 2; i++)
		result_copy(&copies.results[i], &results[i]);
	/* An error recurs, and is reported, in the final comparison. */
	struct error error = {};
	return (alters ? compare_results(run, copies.results, &comparison, &error)
		       : comparison_init(&comparison, &results[0], &results[1], &run->comparison,
					 &error)) &&
	       comparison.verdict == VERDICT_UNDECIDED;
}

static uint64_t get_next_run_count(const struct compare_run *run, uint64_t run_count)
{
	return MIN(2 * run_count, run->max_runs);
}

static uint64_t plan_round(void *context, const struct result results[2], uint64_t run_count)
{
	struct sides *sides = context;
	const struct compare_run *run = sides->run;
	if (!is_undecided(run, results))
		return 0;
	const uint64_t next = get_next_run_count(run, run_count);
	const double seconds = (double)(clock_now() - sides->start_time) / 1e9;
	const uint64_t counters_per_run =
		(results->regions.count + results->points.count + 1) * (results->events.count + 1);
	if (next == run_count)
		sides->stop_reason = "that is the limit of --max-runs";
	else if (seconds * (double)next / (double)run_count > (double)run->max_seconds)
		sides->stop_reason = "the next round would pass the limit of --max-time";
	else if (next * counters_per_run > MAX_COUNTER_COUNT)
		sides->stop_reason =
			"the next round would take too much memory; count fewer regions, with --only";
	return sides->stop_reason ? 0 : next - run_count;
}

/* Counts what a gate or --show names, if that is an event and is not counted yet. */
static void add_event(struct events *events, const char *name)
{
	size_t first_added = events->count;
	EACH(event, *events)
		if (!strcasecmp(event->quantity.name, name))
			return;
	if (strcasecmp(name, time_quantity.name) != 0)
		events_parse(events, name, &(struct error){});
	while (first_added < events->count)
		events->items[first_added++].optional = true;
}

/* The rounds have sizes that are fixed beforehand, so the error rate can be divided among them. */
static void set_run_limits(struct compare_run *run)
{
	uint64_t *runs = &run->experiment.runs;
	*runs = *runs ?: MIN(COMPARE_DEFAULT_RUNS, run->max_runs ?: COMPARE_DEFAULT_RUNS);
	run->max_runs = !run->comparison.gates.count ? *runs : run->max_runs ?: MAX(*runs, COMPARE_DEFAULT_MAX_RUNS);
	run->max_seconds = run->max_seconds ?: COMPARE_DEFAULT_MAX_SECONDS;
	run->comparison.look_count = 1;
	for (uint64_t count = *runs; count < run->max_runs; count = get_next_run_count(run, count))
		run->comparison.look_count++;
}

static bool run_sides(struct compare_run *run, struct sides *sides, struct error *error)
{
	struct measurement *measurement = &run->measurement;
	set_run_limits(run);
	run->comparison.paired = true;
	if (!selection_complete(&measurement->selection, error))
		return false;
	EACH(gate, run->comparison.gates)
		add_event(&measurement->selection.events, gate->measure);
	EACH(name, run->comparison.measures)
		add_event(&measurement->selection.events, *name);

	struct instrument instrument;
	const struct round_planner planner = { plan_round, sides };
	int status;
	sides->start_time = clock_now();
	if (!measurement_instrument(measurement, &instrument, error) ||
	    !experiment_interleave(&run->experiment, (char *const *const *)run->commands,
				   &instrument, run->comparison.gates.count ? &planner : nullptr,
				   sides->results, &status, error))
		return false;
	for (size_t i = 0; i < 2; i++)
		sides->names[i] = xstrdup(properties_get(&sides->results[i].settings, "launched"))
					  ?: strings_join(&sides->results[i].command, " ");
	if (!status)
		return true;
	error->status = status == 128 + SIGINT ? status : VERDICT_BROKEN;
	return fail(
		error,
		"a run ended with status %d, so nothing is compared; --ignore-failure accepts any exit code",
		status);
}

static bool admits(const void *context, const struct strings *path)
{
	const struct filter *filter = context;
	const struct view view = { .only = filter->only, .exclude = filter->exclude };
	return path->count ? view_admits(&view, path) : !filter->only.count;
}

bool compare_run_execute(struct compare_run *run, int *status, struct error *error)
{
	CLEANUP(sides_finish) struct sides sides = { run };
	run->comparison.admits = admits;
	run->comparison.context = &run->measurement.launch.session.filter;
	run->comparison.ignore_failure = run->experiment.ignore_failure;
	for (size_t i = 0; run->commands[0] && i < 2; i++)
		experiment_add_inputs(&run->experiment, run->commands[i]);
	if (!check_options(run, error) ||
	    !pair_output_prepare(&run->output, false, &run->files, error) ||
	    !(run->commands[0] ? run_sides : read_sides)(run, &sides, error))
		return false;

	CLEANUP(comparison_finish)
	struct comparison comparison = { TAKE(sides.names[0], nullptr),
					 TAKE(sides.names[1], nullptr) };
	if (!compare_results(run, sides.results, &comparison, error))
		return false;
	if (sides.stop_reason)
		comparison_note(&comparison, VERDICT_UNDECIDED, "No more runs were made: %s.",
				sides.stop_reason);
	*status = (int)comparison.verdict;
	return comparison_output(&comparison, &run->output, error);
}

void compare_run_finish(struct compare_run *run)
{
	comparison_options_finish(&run->comparison);
	experiment_finish(&run->experiment);
	measurement_finish(&run->measurement);
	strings_finish(&run->files);
	strings_finish(&run->given_options);
}
