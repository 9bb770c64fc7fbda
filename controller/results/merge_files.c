#include "results/merge_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/redaction.h"
#include "results/files.h"
#include "results/limits.h"
#include "results/merge_jobs.h"
#include "results/merge_labels.h"
#include "results/merge_selection.h"
#include "results/merge_tree.h"
#include "results/order.h"

struct file_merge {
	const struct strings *paths;
	struct merge_inputs inputs;
	struct result *piped; /* by input; holds those that cannot be read twice */
	struct merger merger;
	struct error first_pass_error;

	/* Of the second pass. */
	struct merge_labels labels;
	ARRAY(const struct merge_input *) order;
	size_t next;
	struct process_tree tree;
	const struct merge_input *root; /* of `tree` */
};

static void file_merge_finish(struct file_merge *merge)
{
	for (size_t i = 0; i < merge->paths->count; i++)
		result_finish(&merge->piped[i]);
	free(merge->piped);
	free(merge->order.items);
	merge_inputs_finish(&merge->inputs);
	merger_finish(&merge->merger);
	process_tree_finish(&merge->tree);
}

/* Most merges are of distinct runs of one program, so the first pass merges as it summarises. Its
 * outcome is discarded if the summaries show that some input needs more. */
static bool read_first(struct result *result, size_t index, void *context, struct error *)
{
	struct file_merge *merge = context;
	const char *path = merge->paths->items[index];
	struct stat status;
	if (!result)
		return false;
	merge_input_init(APPEND(merge->inputs), result, path);
	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
		result_copy(&merge->piped[index], result);
	if (!*merge->first_pass_error.message)
		merger_add(&merge->merger, result, path, &(struct properties){},
			   &merge->first_pass_error);
	return true;
}

static bool flush_tree(struct file_merge *merge, struct error *error)
{
	if (!merge->root)
		return true;
	CLEANUP(properties_finish) struct properties label = {};
	merge_labels_get(&merge->labels, merge->root, &label);
	const bool added =
		merger_add(&merge->merger, &merge->tree.result, merge->root->path, &label, error);
	process_tree_finish(&merge->tree);
	return added;
}

/* Takes the result of the next input in `order`. */
static bool add_next(struct file_merge *merge, struct result *result, struct error *error)
{
	const struct merge_input *input = merge->order.items[merge->next++];
	merge_input_restore_ids(input, result);
	if (input->root)
		return process_tree_add(&merge->tree, result, input->has_descendants, error) ||
		       fail(error, "cannot merge %s: %s", input->path, error->message);
	if (!flush_tree(merge, error))
		return false;
	merge->root = input;
	process_tree_init(&merge->tree, result, input->has_descendants);
	return true;
}

static struct result *get_piped(const struct file_merge *merge, size_t position)
{
	struct result *piped = &merge->piped[merge->order.items[position] - merge->inputs.items];
	return piped->source ? piped : nullptr;
}

/* Adds the piped inputs that are next in `order`. */
static bool add_piped(struct file_merge *merge, struct error *error)
{
	while (merge->next < merge->order.count && get_piped(merge, merge->next))
		if (!add_next(merge, get_piped(merge, merge->next), error))
			return false;
	return true;
}

static bool read_again(struct result *result, size_t, void *merge, struct error *error)
{
	return result && add_next(merge, result, error) && add_piped(merge, error);
}

/* Each root comes before its descendants, and those by depth. */
static int compare_positions(const void *left, const void *right)
{
	const struct merge_input *a = *(struct merge_input *const *)left,
				 *b = *(struct merge_input *const *)right;
	return ORDER(a->root ?: a, b->root ?: b) ?: ORDER(a->depth, b->depth) ?: ORDER(a, b);
}

static bool merge_again(struct file_merge *merge, struct error *error)
{
	merger_finish(&merge->merger);
	merge->merger = (struct merger){};
	EACH(input, merge->inputs)
		if (input->covered_by)
			result_note(&merge->merger.rest, "repeated-run", input->path, 1,
				    "its runs are in %s too, so this file is left out",
				    input->covered_by->path);
		else
			*APPEND(merge->order) = input;
	qsort(merge->order.items, merge->order.count, sizeof *merge->order.items,
	      compare_positions);
	CLEANUP(strings_finish) struct strings paths = {};
	for (size_t i = 0; i < merge->order.count; i++)
		if (!get_piped(merge, i))
			strings_add(&paths, merge->order.items[i]->path);
	return add_piped(merge, error) && results_read(&paths, read_again, merge, error) &&
	       flush_tree(merge, error);
}

static void note_redaction(const struct merge_inputs *inputs, struct result *result)
{
	EACH(input, *inputs)
		if (inputs->count > 1 && strstr(input->command, REDACTED)) {
			result_note(
				result, "redacted", nullptr, 1,
				"commands that differ only in a redacted value count as one command");
			return;
		}
}

bool merge_files(const struct strings *paths, struct result *result, struct error *error)
{
	CLEANUP(file_merge_finish)
	struct file_merge merge = { paths, .piped = xcalloc(paths->count, sizeof *merge.piped) };
	if (!results_read(paths, read_first, &merge, error) || !merge_select(&merge.inputs, error))
		return false;
	merge_labels_choose(&merge.labels, &merge.inputs);
	bool is_plain = !merge.labels.by_command && !merge.labels.by_setting;
	EACH(input, merge.inputs)
		is_plain = is_plain && !input->covered_by && !input->root;
	if (is_plain && *merge.first_pass_error.message)
		return fail(error, "%s", merge.first_pass_error.message);
	if ((!is_plain && !merge_again(&merge, error)) ||
	    !merger_conclude(&merge.merger, result, error))
		return false;
	if (merge.labels.by_command)
		strings_finish(&result->command);
	note_redaction(&merge.inputs, result);
	return result_check_limits(result, error) ||
	       fail(error, "cannot merge these into one result: %s", error->message);
}
