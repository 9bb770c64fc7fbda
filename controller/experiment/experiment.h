/* Runs a command as often as the options ask, by any means of measuring, and saves one result. */
#pragma once

#include <argp.h>

#include "experiment/sweep.h"
#include "results/model.h"

enum { EXPERIMENT_MOST_RUNS = 100000 };

/* One execution of the command. */
struct trial {
	char *const *command; /* with swept values in place; `{ctl}` and `{ack}` remain */
	size_t pass;
	bool warmup;
	const char *pin; /* the CPUs to run on, as a list, or NULL */
	/* Where the result will go, so that other files can go beside it: `-` for standard output,
	 * NULL where it will not be saved. */
	const char *output;
};

struct instrument {
	/* Fills an empty result. A target that fails is not an error: the result says so. Sets
	 * `*interrupted` if a signal asked us to stop. */
	bool (*measure)(void *context, const struct trial *trial, struct result *result,
			bool *interrupted, struct error *error);
	void *context;
	size_t passes; /* executions for one run, each with other events; 0 stands for 1 */
	/* May be NULL. Puts in place the files that go beside the result, before that is saved.
	 * Without `replace`, those of an earlier result stay as they are. */
	void (*conclude)(void *context, bool replace, struct result *result);
};

/* All zeroes runs the command once and writes perfroi.json. */
struct experiment {
	const char *output, *pin;
	uint64_t runs, warmups; /* for each point of the sweep; 0 runs stand for 1 */
	struct sweep sweep;
	struct properties params;
	bool ignore_failure; /* a run that exits with any code has finished */
	bool quiet;	     /* no table and no progress bar */
};

/* -o, -r, --warmup, --sweep, --param, --pin and --quiet; its input is a struct experiment. */
extern const struct argp experiment_options;
/* Its two halves: -o, --param and --quiet, and the rest. */
extern const struct argp output_options, trial_options;

/* Has every file that the command names, at any point of the sweep, kept from being an output. */
void experiment_add_inputs(const struct experiment *experiment, char *const *command);

/* Checks the output, runs every trial, writes the result, prints its table to standard error,
 * and gives the status to exit with. */
bool experiment_conduct(const struct experiment *experiment, char *const *command,
			const struct instrument *instrument, int *status, struct error *error);

/* Adds every trial to a result, and saves nothing. A failed run or a signal ends it early,
 * with a status that is not 0. Even after an error the result holds the runs that finished. */
bool experiment_run(const struct experiment *experiment, char *const *command,
		    const struct instrument *instrument, struct result *result, int *status,
		    struct error *error);
/* Decides, after each round of runs, how many more each command makes at each point; 0 ends it. */
struct round_planner {
	uint64_t (*plan_round)(void *context, const struct result results[2], uint64_t run_count);
	void *context;
};

/* The same for two commands that take turns, so that a drift in the machine falls on both. */
bool experiment_interleave(const struct experiment *experiment, char *const *const commands[2],
			   const struct instrument *instrument, const struct round_planner *planner,
			   struct result results[2], int *status, struct error *error);
void experiment_finish(struct experiment *experiment);
