/* perfroi merge: one result from the files of many ranks or runs. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/input_files.h"
#include "base/option.h"
#include "commands/command.h"
#include "experiment/destination.h"
#include "results/files.h"
#include "results/merge_files.h"

struct options {
	const char *output;
	bool quiet;
	struct strings inputs;
};

static int is_result_file(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');
	return entry->d_name[0] != '.' && dot && !strcasecmp(dot, ".json");
}

static void add_input(struct strings *inputs, const char *path, struct argp_state *state)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_result_file, NULL);
	if (count < 0)
		strings_add(inputs, path);
	struct error error = { 0 };
	option_check(state, count || fail(&error, "%s has no .json file in it", path), &error);
	for (int i = 0; i < count; i++) {
		strings_take(inputs, xasprintf("%s/%s", path, entries[i]->d_name));
		free(entries[i]);
	}
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;
	if (key == 'o')
		options->output = text;
	else if (key == 'q')
		options->quiet = true;
	else if (key == ARGP_KEY_ARG)
		add_input(&options->inputs, text, state);
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "name the results to merge, or a directory of them");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	(const struct argp_option[]){
		{ "output", 'o', "FILE", 0,
		  "Write the result here, not to perfroi.json; - is standard output" },
		{ "quiet", 'q', NULL, 0, "Print no table" },
		{ 0 },
	},
	parse_option,
	"RESULT...",
	"Joins results. The ranks of a job add up; other results become repeated runs. A directory "
	"stands for its .json files.\v"
	"Example:\n"
	"  mpirun -n 4 perfroi run -- ./app\n"
	"  perfroi merge perfroi.*.json",
};

static int order_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool merge(struct options *options, struct error *error)
{
	CLEANUP(destination_finish) struct destination destination = { 0 };
	EACH(input, options->inputs)
		input_files_add(*input);
	if (!destination_init(&destination, options->output, false, error) ||
	    !results_check_distinct(&options->inputs, error))
		return false;
	/* Sorted, so that not even the order of the rows depends on that of the arguments. */
	qsort(options->inputs.items, options->inputs.count, sizeof(char *), order_paths);
	CLEANUP(result_finish) struct result result = { 0 };
	return merge_files(&options->inputs, &result, error) &&
	       destination_check(&destination, error) &&
	       destination_deliver(&destination, &result, options->quiet, error);
}

static int merge_main(int argc, char **argv)
{
	struct options options = { 0 };
	struct error error = { 0 };
	command_parse(&argp, argc, argv, false, &options);
	bool merged = merge(&options, &error);
	strings_finish(&options.inputs);
	return merged ? 0 : command_failed(&error);
}

const struct command merge_command = { "merge", "Join the results of many ranks or runs",
				       merge_main };
