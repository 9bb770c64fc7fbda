#include "experiment/experiment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/input_files.h"
#include "base/redaction.h"
#include "base/shield.h"
#include "experiment/destination.h"
#include "experiment/input.h"
#include "experiment/passes.h"
#include "experiment/progress.h"
#include "results/json.h"
#include "results/merge.h"
#include "results/run_ids.h"

struct series {
	const struct experiment *experiment;
	const struct instrument *instrument;
	size_t sides; /* commands that take turns, each with a result of its own */
	char *const *const *commands;
	struct result *results;
	const char *output;
	bool quiet;
	const struct round_planner *planner; /* may be a null pointer, for one round */

	const char *id; /* the same in all ranks of a job, and in no other experiment */
	size_t runs, passes, finished_count;
	struct input input;
	struct progress progress;
	int status; /* not 0 once the series must stop */
};

static int status_of(const struct result *result)
{
	return result->exit_signal ? 128 + result->exit_signal : result->exit_code;
}

static bool measure_run(struct series *series, struct trial *trial, struct result *run,
			bool *interrupted, struct error *error)
{
	const struct instrument *instrument = series->instrument;
	for (; trial->pass < (trial->warmup ? 1 : series->passes) && !*interrupted; trial->pass++) {
		CLEANUP(result_finish) struct result pass = { 0 };
		input_renew(&series->input);
		progress_step(&series->progress);
		if (!instrument->measure(instrument->context, trial, trial->pass ? &pass : run,
					 interrupted, error))
			return false;
		if (trial->pass)
			passes_join(run, &pass);
		*interrupted |=
			shield_signal() && trial->pass + 1 < series->passes && !trial->warmup;
	}
	return true;
}

/* A run that did not finish gets a parameter of its own, which keeps it out of the statistics. */
static void set_apart(struct result *run, const struct trial *trial, bool interrupted,
		      struct properties *params)
{
	if (interrupted)
		properties_set(params, "failed", "interrupted");
	else
		properties_set(params, "failed", "%s %d", run->exit_signal ? "signal" : "status",
			       run->exit_signal ?: run->exit_code);
	result_note(run, "stopped-early", NULL, 1,
		    "the experiment stopped at a %s that did not finish, whose counts are kept "
		    "apart as failed=%s",
		    trial->warmup ? "warm-up run" : "run", properties_get(params, "failed"));
}

static bool take_turn(struct series *series, size_t side, size_t point, bool warmup,
		      struct error *error)
{
	const struct experiment *experiment = series->experiment;
	CLEANUP(strings_finish) struct strings command = { 0 };
	sweep_command(&experiment->sweep, point, series->commands[side], &command);
	struct trial trial = { command.items ?: series->commands[side], 0, warmup, experiment->pin,
			       series->output };
	CLEANUP(result_finish) struct result run = { 0 };
	bool interrupted = false;
	bool measured = measure_run(series, &trial, &run, &interrupted, error);
	if (!measured && !trial.pass)
		return false;

	bool alone =
		series->runs == 1 && series->sides == 1 && !warmup && !experiment->sweep.axes.count;
	bool excused = experiment->ignore_failure && !run.exit_signal;
	series->status = excused ? 0 : status_of(&run);
	if (!series->status && interrupted && (!alone || trial.pass < series->passes))
		series->status = 128 + (shield_signal() ?: SIGINT);
	if (warmup && !series->status)
		return true;

	CLEANUP(properties_finish) struct properties params = { 0 };
	properties_copy(&params, &experiment->params);
	sweep_params(&experiment->sweep, point, &params);
	for (size_t i = 0; i < series->sides; i++)
		sweep_redact_params(&experiment->sweep, point, series->commands[i], series->id,
				    &params);
	EACH(axis, experiment->sweep.axes)
		if (!warmup && text_starts_with(properties_get(&params, axis->name), REDACTED))
			result_note(
				&run, "redacted", axis->name, 1,
				"the command uses the value as a secret, so it is redacted and matches no other result's; PERFROI_REDACT=0 records it");
	if (!alone && (series->status || !measured))
		set_apart(&run, &trial, interrupted, &params);
	else if (interrupted && *trial.command && !series->status)
		result_note(&run, "stopped-early", nullptr, 1, "a signal interrupted the command");
	series->finished_count += !series->status && measured;
	if (experiment->sweep.axes.count && !properties_get(&run.settings, "launched") &&
	    !series->results[side].source)
		sweep_record_command(&experiment->sweep, series->commands[side], &run.command);
	if (experiment->warmups)
		properties_set(&run.settings, "warmup", "%" PRIu64, experiment->warmups);
	if (experiment->ignore_failure)
		properties_set(&run.settings, "ignore_failure", "on");

	struct result *result = &series->results[side];
	if (result->source)
		return result_merge(result, &run, MERGE_OTHER_RUN, &params, error) && measured;
	*result = TAKE(run, (struct result){ 0 });
	result_label(result, &params);
	return measured;
}

static bool run_round(struct series *series, size_t warmups, size_t runs, struct error *error)
{
	const size_t sides = series->sides, points = sweep_points(&series->experiment->sweep);
	progress_init(&series->progress, sides * points * (warmups + runs * series->passes),
		      !series->quiet);
	const size_t turns = sides * (warmups + runs);
	bool going = true;
	for (size_t i = 0; going && !series->status && i < points * turns; i++) {
		size_t turn = i % turns;
		if (shield_signal()) {
			series->status = 128 + shield_signal();
			result_note(series->results, "stopped-early", NULL, 1,
				    "a signal stopped the experiment between two runs");
		} else { /* two sides go A B B A, so that neither is always the later */
			going = take_turn(series, (turn + 1) / 2 % sides, i / turns,
					  turn / sides < warmups, error);
		}
	}
	progress_finish(&series->progress);
	for (size_t side = 0; side < sides; side++) {
		result_finalise_merge(&series->results[side]);
		if (series->input.differed)
			result_note(
				&series->results[side], "input-differs", NULL, 1,
				"standard input is a pipe that one execution drained for the next; give a file");
	}
	series->input.differed = false;
	return going;
}

static char *make_experiment_id(void)
{
	struct job job;
	job_init(&job);
	return job_has_other_ranks(&job) && *job.id ? hash_text("%s", job.id) : run_id_generate();
}

static bool run_series(struct series *series, struct error *error)
{
	const struct experiment *experiment = series->experiment;
	const struct round_planner *planner = series->planner;
	for (size_t side = 0; side < series->sides; side++)
		if (!sweep_check(&experiment->sweep, series->commands[side], error))
			return false;
	AUTO_FREE char *id = experiment->sweep.axes.count ? make_experiment_id() : nullptr;
	series->id = id;
	series->runs = experiment->runs ?: 1;
	series->passes = series->instrument->passes ?: 1;
	bool going = run_round(series, experiment->warmups, series->runs, error);
	for (uint64_t more;
	     going && !series->status && planner &&
	     (more = planner->plan_round(planner->context, series->results, series->runs));) {
		series->runs += more;
		going = run_round(series, 0, more, error);
	}
	return going;
}

static bool run_shielded(struct series *series, int *status, struct error *error)
{
	CLEANUP(shield_finish) struct shield shield;
	shield_init(&shield);
	series->quiet = series->experiment->quiet;
	bool ran = run_series(series, error);
	*status = series->status;
	return ran;
}

bool experiment_run(const struct experiment *experiment, char *const *command,
		    const struct instrument *instrument, struct result *result, int *status,
		    struct error *error)
{
	return run_shielded(&(struct series){ experiment, instrument, 1, &command, result }, status,
			    error);
}

bool experiment_interleave(const struct experiment *experiment, char *const *const commands[2],
			   const struct instrument *instrument, const struct round_planner *planner,
			   struct result results[2], int *status, struct error *error)
{
	return run_shielded(&(struct series){ experiment, instrument, 2, commands, results,
					      .planner = planner },
			    status, error);
}

void experiment_add_inputs(const struct experiment *experiment, char *const *command)
{
	for (size_t point = 0; *command && point < sweep_points(&experiment->sweep); point++) {
		CLEANUP(strings_finish) struct strings filled = {};
		sweep_command(&experiment->sweep, point, command, &filled);
		input_files_add_command(filled.items);
	}
}

/* Whether no run finished. A single run that fails still counts as a measurement if it has regions,
 * or if it started and the result at `path` is also one run without regions. */
static bool has_measured_nothing(const struct series *series, const char *path)
{
	const struct result *result = series->results;
	if (series->finished_count || destination_is_stream(path))
		return false;
	if (series->runs > 1 || series->experiment->warmups || series->experiment->sweep.axes.count)
		return true;
	if (result->regions.count)
		return false;
	CLEANUP(result_finish) struct result earlier = {};
	return result->exit_code == EXIT_NOT_FOUND || result->exit_code == EXIT_NOT_EXECUTABLE ||
	       (result_load(&earlier, path, &(struct error){}) &&
		(earlier.regions.count || earlier.total.all.calls > 1));
}

bool experiment_conduct(const struct experiment *experiment, char *const *command,
			const struct instrument *instrument, int *status, struct error *error)
{
	CLEANUP(destination_finish) struct destination destination = { 0 };
	experiment_add_inputs(experiment, command);
	if (!destination_init(&destination, experiment->output, true, error))
		return false;
	CLEANUP(shield_finish) struct shield shield;
	shield_init(&shield);

	CLEANUP(result_finish) struct result result = { 0 };
	bool quiet = experiment->quiet || destination.brief;
	struct series series = { experiment, instrument,       1,    &command,
				 &result,    destination.path, quiet };
	bool ran = run_series(&series, error);
	*status = series.status;
	if (!result.source)
		return ran;
	const bool failed = has_measured_nothing(&series, destination.path);
	if (failed)
		destination_divert(&destination);
	const bool concurrent = destination_detect_concurrent_run(&destination);
	if (instrument->conclude)
		instrument->conclude(instrument->context, !failed && !concurrent, &result);
	APPEND(result.run_ids)->id = run_id_generate();
	job_record(&destination.job, &result.settings);
	return destination_deliver(&destination, &result, experiment->quiet, error) && ran;
}

void experiment_finish(struct experiment *experiment)
{
	sweep_finish(&experiment->sweep);
	properties_finish(&experiment->params);
}
