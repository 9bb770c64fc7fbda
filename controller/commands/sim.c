/* perfroi sim: counts a program's regions in a simulator that runs here. */
#include <string.h>

#include "base/input_files.h"
#include "base/option.h"
#include "commands/command.h"
#include "simulators/geometry.h"
#include "simulators/simulation.h"

enum { OPTION_CACHE = 0x600, OPTION_PAGE_SIZE, OPTION_SIMULATOR, OPTION_SYSROOT, OPTION_LEVEL };

static const struct simulator *const simulators[] = { &qemu_simulator, &callgrind_simulator };

struct options {
	const struct simulator *simulator;
	const char *levels[LEVELS], *page_size;
	struct simulation_options simulation;
	struct experiment experiment;
};

static void choose_simulator(struct options *options, const char *name, struct argp_state *state)
{
	for (size_t i = 0; i < LENGTH(simulators); i++)
		if (!strcasecmp(simulators[i]->name, name))
			options->simulator = simulators[i];
	struct error error = { 0 };
	option_check(
		state,
		options->simulator ||
			fail(&error,
			     "'%s' is neither qemu nor callgrind; for other simulators, see `perfroi import`",
			     name),
		&error);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &options->experiment;
		state->child_inputs[1] = &options->simulation.filter;
	} else if (key == ARGP_KEY_ARG && !options->simulator) {
		choose_simulator(options, text, state);
	} else if (key == OPTION_SIMULATOR) {
		options->simulation.program = text;
		input_files_add_command((char *[]){ text, nullptr });
	} else if (key == OPTION_SYSROOT) {
		options->simulation.sysroot = text;
	} else if (key == OPTION_CACHE) {
		options->simulation.caches = true;
	} else if (key == OPTION_PAGE_SIZE ||
		   (key >= OPTION_LEVEL && key < OPTION_LEVEL + LEVELS)) {
		*(key == OPTION_PAGE_SIZE ? &options->page_size
					  : &options->levels[key - OPTION_LEVEL]) = text;
		options->simulation.caches = true;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

#define CACHE "SIZE[,WAYS[,LINE]]"
#define ENTRIES "ENTRIES[,WAYS]"

static const struct argp argp = {
	(const struct argp_option[]){
		{ "cache", OPTION_CACHE, NULL, 0, "Count loads, stores and misses too" },
		{ "simulator", OPTION_SIMULATOR, "PATH", 0, "Use this QEMU or Valgrind" },
		{ "sysroot", OPTION_SYSROOT, "DIRECTORY", 0,
		  "Find another architecture's libraries here" },
		{ NULL, 0, NULL, 0, "The model; each of these implies --cache:" },
		{ "l1i", OPTION_LEVEL + L1I, CACHE, 0, "Default 32K,8,64" },
		{ "l1d", OPTION_LEVEL + L1D, CACHE, 0, "Default 32K,8,64" },
		{ "l2", OPTION_LEVEL + L2, CACHE, 0, "Default 1M,16,64; or none (QEMU only)" },
		{ "llc", OPTION_LEVEL + LLC, CACHE, 0, "Default 8M,16,64" },
		{ "tlb", OPTION_LEVEL + TLB, ENTRIES, 0, "First level; default 64,4 (QEMU only)" },
		{ "stlb", OPTION_LEVEL + STLB, ENTRIES, 0,
		  "Second level; default 1536,12; or none (QEMU only)" },
		{ "page-size", OPTION_PAGE_SIZE, "SIZE", 0, "Default 4K (QEMU only)" },
		{ 0 },
	},
	parse_option,
	"qemu|callgrind [OPTION...] -- COMMAND...",
	"Counts each region's instructions in a simulator. QEMU runs programs for x86-64, arm64 and riscv64.\v"
	"Examples:\n"
	"  perfroi sim qemu -o sim.json -- ./app\n"
	"  perfroi sim qemu --l1d 48K,12 --page-size 2M -- ./app-arm64\n"
	"  perfroi sim callgrind --cache -- ./app",
	(const struct argp_child[]){ { &experiment_options, 0, "Runs and results:" },
				     { &filter_options, 0, "Regions:" },
				     { 0 } },
};

static bool check(struct options *options, char *const *command, struct error *error)
{
	struct geometry *levels = options->simulation.levels;
	if (!*command)
		return fail(error,
			    "name a simulator and a command, as in `perfroi sim qemu -- ./app`");
	if (!geometry_parse(levels, options->levels, options->page_size, error))
		return false;
	if (options->simulator->full_model)
		return true;
	if ((options->levels[L2] && levels[L2].sets) || options->levels[TLB] ||
	    options->levels[STLB] || options->page_size || options->simulation.sysroot)
		return fail(
			error,
			"--l2, --tlb, --stlb, --page-size and --sysroot need `perfroi sim qemu`");
	levels[L2].sets = levels[TLB].sets = levels[STLB].sets = 0;
	return true;
}

static bool measure(void *context, const struct trial *trial, struct result *result,
		    bool *interrupted, struct error *error)
{
	const struct options *options = context;
	return simulation_run(options->simulator, &options->simulation, trial, result, interrupted,
			      error);
}

static int sim_main(int argc, char **argv)
{
	struct options options = { 0 };
	struct error error = { 0 };
	char **command = argv + command_parse(&argp, argc, argv, true, &options);
	int status = 0;
	bool done = check(&options, command, &error) &&
		    experiment_conduct(&options.experiment, command,
				       &(struct instrument){ measure, &options }, &status, &error);
	experiment_finish(&options.experiment);
	filter_finish(&options.simulation.filter);
	return done ? status : command_failed(&error);
}

const struct command sim_command = { "sim", "Count regions in QEMU or Callgrind", sim_main };
