#include "results/merge_selection.h"

#include <search.h>
#include <stdlib.h>

#include "results/order.h"

/* An interval of one measurement, and the input that holds it. */
struct coverage {
	const char *id;
	uint64_t from, to;
	struct merge_input *input;
};

/* Intervals that overlap compare equal; those in the index never overlap. */
static int compare_coverages(const void *left, const void *right)
{
	const struct coverage *a = left, *b = right;
	return strcmp(a->id, b->id) ?: (a->from >= b->to) - (a->to <= b->from);
}

static struct coverage get_coverage(const struct run_id *run_id)
{
	return run_id->from_ns < run_id->to_ns
		       ? (struct coverage){ run_id->id, run_id->from_ns, run_id->to_ns }
		       : (struct coverage){ run_id->id, 0, UINT64_MAX };
}

static const struct coverage *find_overlap(void *const *index, struct coverage key)
{
	struct coverage **found = tfind(&key, index, compare_coverages);
	return found ? *found : nullptr;
}

static void index_finish(void **index)
{
	tdestroy(*index, free);
}

/* Selects the input unless it overlaps one that is selected, which `covered_by` then names. */
static void select_input(void **index, struct merge_input *input)
{
	EACH(run_id, input->run_ids) {
		const struct coverage *overlap = find_overlap(index, get_coverage(run_id));
		if (overlap) {
			input->covered_by = overlap->input;
			return;
		}
	}
	EACH(run_id, input->run_ids) {
		struct coverage *coverage = xcalloc(1, sizeof *coverage);
		*coverage = get_coverage(run_id);
		coverage->input = input;
		if (*(struct coverage **)must(tsearch(coverage, index, compare_coverages)) !=
		    coverage)
			free(coverage);
	}
}

static bool is_covered(void *const *index, const struct run_id *run_id)
{
	for (struct coverage rest = get_coverage(run_id); rest.from < rest.to;) {
		const struct coverage *found =
			find_overlap(index, (struct coverage){ rest.id, rest.from, rest.from + 1 });
		if (!found)
			return false;
		rest.from = found->to;
	}
	return true;
}

static double sum_durations(const struct merge_input *input)
{
	double duration = 0;
	EACH(run_id, input->run_ids)
		duration += (double)(get_coverage(run_id).to - get_coverage(run_id).from);
	return duration;
}

struct candidate {
	struct merge_input *input;
	double duration;
};

/* The input that holds the most comes first. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *first = left, *second = right;
	const struct merge_input *a = first->input, *b = second->input;
	int order = ORDER(a->altered, b->altered) ?: ORDER(second->duration, first->duration);
	order = order ?: ORDER(b->run_ids.count, a->run_ids.count);
	return order ?: ORDER(b->entry_count, a->entry_count) ?: ORDER(a, b);
}

static int compare_processes(const void *left, const void *right)
{
	const struct merge_input *a = *(struct merge_input *const *)left,
				 *b = *(struct merge_input *const *)right;
	return strcmp(a->process, b->process);
}

/* For files that record no ancestors: a target is inside the parent during whose session it joined.
 */
static void infer_ancestors(struct merge_inputs *inputs)
{
	ARRAY(struct merge_input *) targets = {};
	EACH(input, *inputs)
		if (input->process && !input->covered_by)
			*APPEND(targets) = input;
	if (!targets.count)
		return;
	qsort(targets.items, targets.count, sizeof *targets.items, compare_processes);
	EACH(child, targets) {
		const struct merge_input *key =
			&(struct merge_input){ .process = (*child)->parent_process ?: "" };
		struct merge_input **parent = bsearch(&key, targets.items, targets.count,
						      sizeof *targets.items, compare_processes);
		struct run_id *own = (*child)->run_ids.items;
		const struct run_id *outer = parent ? (*parent)->run_ids.items : nullptr;
		if (outer && outer->from_ns < own->from_ns && own->from_ns < outer->to_ns)
			strings_add(&own->inside, outer->id);
	}
	free(targets.items);
}

/* The nearest other selected input whose total includes some of this one's work. */
static struct merge_input *find_ancestor(void *const *index, const struct merge_input *input)
{
	EACH(run_id, input->run_ids)
		EACH(id, run_id->inside) {
			struct coverage key = get_coverage(run_id);
			key.id = *id;
			const struct coverage *found = find_overlap(index, key);
			if (found && found->input != input)
				return found->input;
		}
	return nullptr;
}

static bool find_roots(void *const *index, struct merge_inputs *inputs, struct error *error)
{
	constexpr size_t MAX_DEPTH = 4096; /* ends a cycle, which only an edited file has */
	EACH(input, *inputs)
		for (struct merge_input *ancestor = input->covered_by ? nullptr : input;
		     ancestor && (ancestor = find_ancestor(index, ancestor));) {
			if (input->total_count != 1 || ancestor->total_count != 1 ||
			    ++input->depth > MAX_DEPTH)
				return fail(
					error,
					"the total of %s includes processes of %s, and one of them is a merge of several runs; merge the daemon's own files",
					ancestor->path, input->path);
			ancestor->has_descendants = true;
			input->root = ancestor;
		}
	return true;
}

bool merge_select(struct merge_inputs *inputs, struct error *error)
{
	CLEANUP(index_finish) void *index = nullptr;
	AUTO_FREE struct candidate *candidates = xcalloc(inputs->count, sizeof *candidates);
	for (size_t i = 0; i < inputs->count; i++)
		candidates[i] =
			(struct candidate){ &inputs->items[i], sum_durations(&inputs->items[i]) };
	qsort(candidates, inputs->count, sizeof *candidates, compare_candidates);
	for (size_t i = 0; i < inputs->count; i++)
		select_input(&index, candidates[i].input);
	EACH(input, *inputs)
		EACH(run_id, input->run_ids)
			if (input->covered_by && !is_covered(&index, run_id))
				return fail(
					error,
					"%s and %s share some of their runs, which would count twice; merge the files that they were made from",
					input->covered_by->path, input->path);
	infer_ancestors(inputs);
	return find_roots(&index, inputs, error);
}
