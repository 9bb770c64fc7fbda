#include "analysis/correlation_notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/evidence.h"
#include "results/order.h"
#include "results/remarks.h"
#include "results/settings.h"

const char *const side_names[SIDES] = { "A", "B" };

static void add_gap(struct strings *gaps, const char *benchmark, enum side side, const char *text)
{
	strings_take(gaps, xasprintf("%s%s%s (in %s)", benchmark, *benchmark ? ": " : "", text,
				     side_names[side]));
}

static void list_benchmark_gaps(struct strings *gaps, const struct benchmark *benchmark,
				enum side side)
{
	const struct result *result = &benchmark->result;
	AUTO_FREE char *outcome = outcome_text(result);
	if (result->exit_signal || result->running ||
	    (result->exit_code && !properties_get(&result->settings, "ignore_failure")))
		add_gap(gaps, benchmark->name, side, outcome);
	EACH(note, result->notes)
		if (note_shows_missing_data(result, note))
			add_gap(gaps, benchmark->name, side, note->text);
}

struct rank_file {
	const char *job, *benchmark;
	long rank, rank_count;
};

static int compare_rank_files(const void *left, const void *right)
{
	const struct rank_file *a = left, *b = right;
	return order_text(a->job, b->job) ?: ORDER(a->rank, b->rank);
}

/* A directory that has a file of one rank stands for that rank's whole job. */
static void list_incomplete_jobs(struct strings *gaps, const struct suite *suite, enum side side)
{
	AUTO_FREE struct rank_file *files = xcalloc(suite->benchmarks.count, sizeof *files);
	size_t count = 0;
	EACH(benchmark, suite->benchmarks) {
		const struct properties *settings = &benchmark->result.settings;
		const char *rank = properties_get(settings, "rank");
		if (rank && suite->is_directory)
			files[count++] =
				(struct rank_file){ properties_get(settings, "job"),
						    benchmark->name, strtol(rank, nullptr, 10),
						    strtol(properties_get(settings, "ranks") ?: "0",
							   nullptr, 10) };
	}
	qsort(files, count, sizeof *files, compare_rank_files);
	for (size_t first = 0, end; first < count; first = end) {
		long found_count = 1, expected_count = files[first].rank_count;
		for (end = first + 1; end < count && !order_text(files[first].job, files[end].job);
		     end++)
			found_count += files[end].rank != files[end - 1].rank;
		expected_count = MAX(expected_count, files[end - 1].rank + 1);
		AUTO_FREE char *text = xasprintf("only %ld of its job's %ld ranks have a file",
						 found_count, expected_count);
		if (found_count < expected_count)
			add_gap(gaps, files[first].benchmark, side, text);
	}
}

void list_suite_gaps(struct strings *gaps, const struct suite *suite, enum side side)
{
	EACH(benchmark, suite->benchmarks)
		list_benchmark_gaps(gaps, benchmark, side);
	list_incomplete_jobs(gaps, suite, side);
}

void remark_on_failures(struct result *remarks, const struct suite *suite, enum side side)
{
	EACH(benchmark, suite->benchmarks) {
		const struct result *result = &benchmark->result;
		const char *name = benchmark->name;
		if (result->exit_code || result->exit_signal || result->running)
			result_note(remarks, "unfinished", name, 1,
				    "%s%sthe program failed or had not ended in %s", name,
				    *name ? ": " : "", side_names[side]);
	}
}

void list_region_gaps(struct strings *gaps, const struct match *match,
		      const struct located *const located[SIDES])
{
	for (enum side side = SIDE_A; side < SIDES; side++)
		if (located[side]->region->all.unclosed)
			add_gap(gaps, match->label, side, "a call is unclosed");
}

void remark_on_benchmarks(struct result *remarks, const struct benchmark *const benchmarks[SIDES])
{
	const char *name = benchmarks[SIDE_A]->name, *colon = *name ? ": " : "", *builds[SIDES];
	for (enum side side = SIDE_A; side < SIDES; side++) {
		const struct result *result = &benchmarks[side]->result;
		builds[side] = settings_get_builds(&result->settings);
		CLEANUP(strings_finish) struct strings adjustments = {};
		result_list_adjustments(result, &adjustments);
		EACH(adjustment, adjustments)
			result_note(remarks, "adjusted", nullptr, 1, "%s (in %s)", *adjustment,
				    side_names[side]);
		if (!builds[side])
			result_note(remarks, "unknown-binary", side_names[side], 1,
				    "%s records no build id, so the binaries may differ unseen "
				    "(import records one with --program)",
				    side_names[side]);
		EACH(note, result->notes)
			result_note(remarks, note->kind, note->subject, note->count, "%s (in %s)",
				    note->text, side_names[side]);
	}
	if (builds_differ(builds[SIDE_A], builds[SIDE_B]))
		result_note(remarks, "binaries-differ", name, 1,
			    "%s%sthe binaries differ: build id %.17s in A, %.17s in B", name, colon,
			    builds[SIDE_A], builds[SIDE_B]);
	if (strcmp(name, benchmarks[SIDE_B]->name) != 0)
		result_note(remarks, "joined-by-parameters", NULL, 1,
			    "files with different names were joined by their parameters");
}

void remark_on_match(struct result *remarks, const struct match *match,
		     const struct located *const located[SIDES])
{
	bool whole[SIDES] = { !located[SIDE_A]->region->path.count,
			      !located[SIDE_B]->region->path.count };
	if (located[SIDE_A]->path->count != located[SIDE_B]->path->count) {
		AUTO_FREE char *other = located_label(located[SIDE_B]);
		result_note(remarks, "joined-by-name", match->label, 1,
			    "'%s' in A was joined by its name to '%s' in B", match->label, other);
	}
	if (match->calls[SIDE_A] != match->calls[SIDE_B])
		result_note(remarks, "calls-differ", match->label, 1,
			    "the call counts of '%s' differ: %.15g in A, %.15g in B", match->label,
			    match->calls[SIDE_A], match->calls[SIDE_B]);
	for (enum side side = SIDE_A; side < SIDES; side++) {
		const struct benchmark *benchmark = located[side]->benchmark;
		const struct tally *tally = &located[side]->region->all;
		const struct mark_cost *costs = benchmark->result.costs;
		AUTO_FREE char *qualifiers = tally_format_remarks(
			&benchmark->result, located[side]->region, tally, !benchmark->net.source);
		if (*qualifiers)
			result_note(remarks, "remarks", match->label, 1, "%s (in %s)", qualifiers,
				    side_names[side]);
		if (whole[side] && !whole[!side])
			result_note(
				remarks, "whole-run", side_names[side], 1,
				"%s has no regions, so its whole run stands for " UNNAMED_REGION,
				side_names[side]);
		if (tally->marks && !costs[SCOPE_THREAD].enclosing.calls &&
		    !costs[SCOPE_PROCESS].enclosing.calls && !benchmark->result.net)
			result_note(remarks, "marks-included", side_names[side], 1,
				    "%s does not know what marks cost, so its regions include the "
				    "marks nested in them",
				    side_names[side]);
	}
}

void remark_on_measure(struct result *remarks, const struct measure *measure)
{
	if (!measure->judged && !measure->derived)
		result_note(remarks, "modes-differ", measure->name, 1,
			    "%s in A and %s in B differ in whether they count the kernel; measure "
			    "user mode alone (:u) on both sides",
			    measure->label[SIDE_A], measure->label[SIDE_B]);
	size_t zeros = 0;
	EACH(pair, measure->pairs)
		zeros += isinf(pair->error) != 0;
	if (zeros && !measure->derived)
		result_note(
			remarks, "zero-reference", measure->name, 1,
			"%s is 0 in A but not in B in %zu region%s, which its mean error leaves out",
			measure->name, zeros, zeros == 1 ? "" : "s");
}
