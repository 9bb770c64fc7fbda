#include "results/merge_jobs.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "results/merge.h"
#include "results/order.h"
#include "results/run_ids.h"
#include "results/settings.h"

#define MISSING_RANKS "missing-ranks"

enum { LISTED_GAPS = 20 };

static bool setting_number(const struct result *result, const char *name, uint64_t *number)
{
	const char *text = properties_get(&result->settings, name);
	return text && text_to_count(text, name, 0, INT32_MAX, number, &(struct error){ 0 });
}

/* A rank's threads stay in its own file: here it is one part, without histograms. */
static void become_rank(struct result *result, struct region *region)
{
	uint64_t rank = 0;
	setting_number(result, "rank", &rank);
	while (region->parts.count)
		part_finish(&region->parts.items[--region->parts.count], result->events.count);
	struct part *part = region_add_part(result, region);
	part->rank = (int64_t)rank;
	part->host = xstrdup(properties_get(&result->settings, "host"));
	tally_merge(&part->tally, &region->all, result->events.count);
	tally_summarise(&part->tally, result->events.count);
}

static bool is_one_job(const struct result *result)
{
	return result->total.parts.count && result->total.parts.items[0].rank >= 0 &&
	       order_text(properties_get(&result->settings, "job"), MIXED_SETTING) &&
	       order_text(properties_get(&result->settings, "ranks"), MIXED_SETTING);
}

/* What an earlier merge missed may be among the inputs now. */
static void forget_missing_ranks(struct result *result)
{
	size_t kept = 0;
	EACH(note, result->notes)
		if (strcmp(note->kind, MISSING_RANKS) != 0)
			result->notes.items[kept++] = *note;
		else
			note_finish(note);
	result->notes.count = kept;
}

static bool lacks_ranks(const struct result *result, const char *job)
{
	EACH(note, result->notes)
		if (!strcmp(note->kind, MISSING_RANKS) && !order_text(note->subject, job))
			return true;
	return false;
}

/* Once jobs have become runs, nothing says which run the rest of a job's ranks belong to. */
static bool check_jobs_whole(const struct result *runs, const struct result *more,
			     struct error *error)
{
	EACH(note, more->notes)
		if (!strcmp(note->kind, MISSING_RANKS) && note->subject &&
		    lacks_ranks(runs, note->subject))
			return fail(
				error,
				"some ranks of %s were already merged with other runs; merge each job's ranks first, and then the jobs",
				note->subject);
	return true;
}

static int order_keys(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int order_jobs(const void *a, const void *b)
{
	return strcmp(((const struct merged_job *)a)->id, ((const struct merged_job *)b)->id);
}

static struct merged_job *job_named(struct merger *merger, const char *id)
{
	struct merged_job **found =
		tfind(&(struct merged_job){ (char *)id }, &merger->job_index, order_jobs);
	if (found)
		return *found;
	struct merged_job *job = xcalloc(1, sizeof *job);
	job->id = xstrdup(id);
	must(tsearch(job, &merger->job_index, order_jobs));
	return *APPEND(merger->jobs) = job;
}

static size_t find_max_run_count(const struct result *result)
{
	size_t count = region_count_runs(&result->total);
	EACH(point, result->points)
		count = MAX(count, region_count_runs(*point));
	EACH(region, result->regions)
		count = MAX(count, region_count_runs(*region));
	return count;
}

static bool add_ranks(struct merger *merger, struct result *input, const char *name,
		      const struct properties *label, struct error *error)
{
	struct merged_job *job = job_named(merger, properties_get(&input->settings, "job") ?: "");
	AUTO_FREE char *command = properties_text(label);
	AUTO_FREE char *params = input->points.count
					 ? properties_text(&input->points.items[0]->params)
					 : xstrdup("");
	CLEANUP(strings_finish) struct strings keys = { 0 };
	EACH(part, input->total.parts) {
		strings_take(&keys, xasprintf("%s\n%" PRId64 "\n%s\n%s", job->id, part->rank,
					      command, params));
		if (!tfind(keys.items[keys.count - 1], &merger->seen, order_keys))
			continue;
		result_note(&merger->rest, "repeated-rank", name, 1,
			    "rank %" PRId64 " is repeated, so this file is left out", part->rank);
		return true;
	}
	EACH(key, keys)
		if (*(char **)must(tsearch(*key, &merger->seen, order_keys)) == *key)
			*key = NULL;
	uint64_t ranks;
	if (setting_number(input, "ranks", &ranks))
		job->ranks = MAX(job->ranks, ranks);
	const size_t run_count = find_max_run_count(input);
	job->run_counts_differ |= job->run_count && job->run_count != run_count;
	job->run_count = run_count;
	forget_missing_ranks(input);
	return result_merge(&job->result, input, MERGE_OTHER_PARTS, label, error);
}

bool merger_add(struct merger *merger, struct result *input, const char *name,
		const struct properties *label, struct error *error)
{
	uint64_t rank;
	bool ranked = setting_number(input, "rank", &rank);
	if (ranked)
		result_each_region(input, become_rank);
	bool added =
		ranked || is_one_job(input)
			? add_ranks(merger, input, name, label, error)
			: check_jobs_whole(&merger->rest, input, error) &&
				  result_merge(&merger->rest, input, MERGE_OTHER_RUN, label, error);
	return added || fail(error, "cannot merge %s: %s", name, error->message);
}

static int order_hosts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return order_text(a->host, b->host) ?: ORDER(a->rank, b->rank);
}

/* Every rank of a host saw the same socket; the highest reading covers the most. */
static void count_once_a_host(struct region *region, size_t event)
{
	qsort(region->parts.items, region->parts.count, sizeof(struct part), order_hosts);
	struct tally sum;
	tally_init(&sum, 1);
	struct counter *best = NULL;
	EACH(part, region->parts) {
		struct counter *own = &part->tally.counters[event];
		if (!best || (!own->reason && (best->reason || own->sum > best->sum)))
			best = own;
		if (part + 1 == region->parts.items + region->parts.count ||
		    order_text(part->host, part[1].host))
			tally_merge(&sum, &(struct tally){ .counters = TAKE(best, NULL) }, 1);
	}
	counter_void(&region->all.counters[event], NULL);
	region->all.counters[event] = TAKE(sum.counters[0], (struct counter){ 0 });
	tally_finish(&sum, 1);
	EACH(run, region->runs)
		counter_void(&run->counters[event],
			     "shared by a host's ranks, and known only for all runs together");
}

static void finalise_ranks(struct result *result, struct region *region)
{
	region_join_parts(region, result->events.count); /* a rank may have run several commands */
	for (size_t i = 0; region->parts.count > 1 && i < result->events.count; i++)
		if (result->events.items[i].shared)
			count_once_a_host(region, i);
	region_sort_parts(region);
}

/* Lists the ranks from `first` to just before `end`, and gives their number. */
static uint64_t add_gap(struct strings *gaps, int64_t first, int64_t end)
{
	if (first >= end)
		return 0;
	if (gaps->count == LISTED_GAPS)
		strings_add(gaps, "and more");
	else if (gaps->count < LISTED_GAPS)
		strings_take(gaps, end - first == 1
					   ? xasprintf("%" PRId64, first)
					   : xasprintf("%" PRId64 "-%" PRId64, first, end - 1));
	return (uint64_t)(end - first);
}

static void note_missing_ranks(struct merged_job *job)
{
	CLEANUP(strings_finish) struct strings gaps = { 0 };
	uint64_t missing = 0;
	int64_t next = 0;
	EACH(part, job->result.total.parts) {
		missing += add_gap(&gaps, next, part->rank);
		next = MIN(part->rank, INT32_MAX) + 1;
	}
	missing += add_gap(&gaps, next, (int64_t)job->ranks);
	AUTO_FREE char *list = strings_join(&gaps, ", ");
	AUTO_FREE char *subject = *job->id ? xasprintf("job %s", job->id) : NULL;
	if (missing)
		result_note(&job->result, MISSING_RANKS, subject, 1,
			    "the sums lack missing rank%s %s", missing > 1 ? "s" : "", list);
}

static void invalidate_runs(struct result *result, struct region *region)
{
	EACH(run, region->runs)
		tally_void(run, result->events.count, UNPAIRED_RUNS);
}

bool merger_conclude(struct merger *merger, struct result *result, struct error *error)
{
	EACH(listed, merger->jobs) {
		struct merged_job *job = *listed;
		result_finalise_merge(&job->result);
		result_each_region(&job->result, finalise_ranks);
		if (job->run_counts_differ)
			result_each_region(&job->result, invalidate_runs);
		note_missing_ranks(job);
		if (!check_jobs_whole(&merger->rest, &job->result, error))
			return false;
		if (!result->source)
			*result = TAKE(job->result, (struct result){ 0 });
		else if (!result_merge(result, &job->result, MERGE_OTHER_RUN, NULL, error))
			return fail(error, "cannot merge job %s: %s", job->id, error->message);
		result_finish(&job->result);
	}
	if (!result->source)
		*result = TAKE(merger->rest, (struct result){ 0 });
	else if (!merger->rest.source)
		result_merge_notes(result, &merger->rest);
	else if (!result_merge(result, &merger->rest, MERGE_OTHER_RUN, NULL, error))
		return false;

	if (merger->jobs.count > 1)
		result_note(result, "repeated-job", NULL, 1,
			    "ranks are repeated in %zu jobs, each of which counts as one run",
			    merger->jobs.count);
	result_finalise_merge(result);
	properties_remove(&result->settings, "rank");
	free(TAKE(result->trace, NULL));
	return true;
}

void merger_finish(struct merger *merger)
{
	EACH(job, merger->jobs) {
		free((*job)->id);
		result_finish(&(*job)->result);
	}
	tdestroy(merger->job_index, free);
	free(merger->jobs.items);
	result_finish(&merger->rest);
	tdestroy(merger->seen, free);
}
