/* perfroi import: a simulator's output becomes a result. */
#include "simulators/import/import.h"

#include <string.h>

#include "base/build_id.h"
#include "base/hash.h"
#include "base/input_files.h"
#include "base/option.h"
#include "commands/command.h"
#include "experiment/destination.h"
#include "experiment/experiment.h"
#include "results/merge.h"
#include "results/run_ids.h"

enum { LOG = 256, NAMES, SKIP, STAT, PARTIAL, PROGRAM };

struct arguments {
	char *input, *program;
	struct import_options options;
	struct experiment saving;
};

static const struct argp_option options[] = {
	{ "format", 'f', "FORMAT", 0,
	  "gem5, sniper, zsim, sde, callgrind, xiangshan or bare-metal (default: recognise it)" },
	{ "log", LOG, "FILE", 0,
	  "Name and nest the dumps by what the program wrote for PERFROI_LOG; FILE may be a whole "
	  "console's output" },
	{ "names", NAMES, "LIST", 0,
	  "Name the dumps in order, as in -,solve,solve/row,solve; - is in no region" },
	{ "skip", SKIP, "N", 0, "Pass over the first N dumps" },
	{ "stat", STAT, "GLOBS", 0, "Also import these statistics, under their own names" },
	{ "partial", PARTIAL, NULL, 0, "Keep the whole dumps of a simulation that was cut short" },
	{ "program", PROGRAM, "FILE", 0,
	  "Record the build id of the binary that was simulated, for correlate to check" },
	{ 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct import_options *import = &arguments->options;
	struct error error = { 0 };
	switch (key) {
	case 'f':
		import->format = value;
		return 0;
	case LOG:
		import->log = value;
		return 0;
	case NAMES:
		strings_split(&import->names, value, ",\n");
		return 0;
	case STAT:
		strings_split(&import->statistics, value, ",\n");
		return 0;
	case PARTIAL:
		import->partial = true;
		return 0;
	case PROGRAM:
		arguments->program = value;
		return 0;
	case SKIP:
		return option_check(
			state, text_to_count(value, "--skip", 0, UINT32_MAX, &import->skip, &error),
			&error);
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->saving;
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->input)
			argp_error(state, "give one INPUT; 'perfroi merge' joins results");
		arguments->input = value;
		return 0;
	case ARGP_KEY_END:
		if (!arguments->input)
			argp_error(state, "give a simulator's output file or directory");
		if (import->log && import->names.count)
			argp_error(state, "give either --log or --names");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	options, parse_option, "INPUT",
	"Reads a simulator's statistics, gzipped or not, into a result with perf's event names."
	"\vExample: perfroi import --log marks.log -o gem5.json m5out/stats.txt",
	(const struct argp_child[]){ { &output_options }, { 0 } }
};

static void arguments_finish(struct arguments *arguments)
{
	strings_finish(&arguments->options.names);
	strings_finish(&arguments->options.statistics);
	experiment_finish(&arguments->saving);
}

static bool record_program(struct result *result, char *program, struct error *error)
{
	if (!program)
		return true;
	AUTO_FREE char *id = build_id_find(program);
	if (!id)
		return fail(error, "--program: %s is missing, or is no ELF file", program);
	input_files_add_command((char *[]){ program, nullptr });
	properties_set(&result->settings, "build_id", "%s", id);
	return true;
}

/* One simulation is the same work however often it is imported, unless --param says otherwise. */
static void record_run_id(struct result *result, const struct arguments *arguments)
{
	AUTO_FREE char *params = properties_text(&arguments->saving.params);
	AUTO_FREE char *file_id = run_id_derive_from_file(
		strcmp(arguments->input, "-") ? properties_get(&result->settings, "imported_from")
					      : "-");
	APPEND(result->run_ids)->id = hash_text("%s %s", file_id, params);
}

static int import_main(int argc, char **argv)
{
	CLEANUP(arguments_finish) struct arguments arguments = { 0 };
	CLEANUP(destination_finish) struct destination destination = { 0 };
	CLEANUP(result_finish) struct result result = { 0 };
	struct error error = { 0 };
	command_parse(&argp, argc, argv, false, &arguments);
	if (!destination_init(&destination, arguments.saving.output, false, &error) ||
	    !record_program(&result, arguments.program, &error) ||
	    !import_read(&result, arguments.input, &arguments.options, &error) ||
	    !destination_check(&destination, &error))
		return command_failed(&error);
	record_run_id(&result, &arguments);
	result_label(&result, &arguments.saving.params);
	if (!destination_deliver(&destination, &result, arguments.saving.quiet, &error))
		return command_failed(&error);
	return 0;
}

const struct command import_command = { "import", "Read a simulator's output into a result",
					import_main };
