#include "simulators/journal/result.h"

#include <perfroi_marker.h>
#include <string.h>
#include <sys/param.h>

#include "simulators/journal/store.h"

enum { MOST_PARTS = 256 };

static const struct {
	const char *kind, *text;
} notes[JOURNAL_KINDS] = {
	[JOURNAL_STRAY_END] = { "end-without-begin",
				"was ended where it was not open: with no begin, out of order, on another thread or in the other scope" },
	[JOURNAL_TOO_DEEP] = { "limit", "is nested too deep, and was not counted" },
	[JOURNAL_LEFT_BEHIND] = { "limit",
				  "kept counting while its task waited, since a process region or an adopted path was open inside it" },
	[JOURNAL_ABORTED] = { "truncated",
			      "made QEMU abort a process, whose later regions are missing: it cannot start a thread in the forked child of a program with threads; use `perfroi sim callgrind`" },
	[JOURNAL_NOT_FOLLOWED] = { "not-simulated",
				   "was started, but not simulated: it may be set-user-id, or for another architecture" },
};

static void add_series(const struct journal *journal, const struct journal_series *series,
		       uint64_t count, struct distribution *calls)
{
	if (!count)
		return;
	if (series->min == series->max) {
		distribution_add(calls, series->min, count);
		return;
	}
	for (uint32_t row = 0; row < PERFROI_ROWS; row++) {
		const uint64_t *buckets = journal_at(journal, series->rows[row]);
		for (uint32_t i = 0; buckets && i < PERFROI_ROW_BUCKETS; i++)
			if (buckets[i])
				distribution_add(
					calls, perfroi_bucket_middle(row * PERFROI_ROW_BUCKETS + i),
					buckets[i]);
	}
	calls->coarse |= series->max >= 2 * PERFROI_ROW_BUCKETS;
	calls->min = series->min;
	calls->max = series->max;
	calls->mean = series->mean;
	calls->squares = series->squares;
}

static void lack_time(struct tally *tally)
{
	counter_void(&tally->time, reason_of("this simulator does not model time"));
}

static void list_names(const struct journal *journal, const struct journal_node *path,
		       struct strings *names)
{
	const struct journal_node *nodes[JOURNAL_DEPTH + 1];
	size_t depth = 0;
	for (const struct journal_node *node = path; node && depth < LENGTH(nodes);
	     node = journal_at(journal, node->parent))
		nodes[depth++] = node;
	while (depth--)
		strings_add(names, nodes[depth]->name);
}

static void add_note(const struct journal *journal, const struct journal_node *node, uint64_t count,
		     struct result *result)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	list_names(journal, node, &names);
	AUTO_FREE char *path = strings_join(&names, "/");
	result_note(result, notes[node->kind].kind, path, count, "'%s' %s", path,
		    notes[node->kind].text);
}

static struct region *region_of(const struct journal *journal, const struct journal_node *path,
				struct result *result)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	list_names(journal, path, &names);
	return result_region(result, &names,
			     path->kind == JOURNAL_PROCESS_PATH ? SCOPE_PROCESS : SCOPE_THREAD,
			     NULL);
}

static struct part *part_of(struct result *result, struct region *region,
			    const struct journal_thread *thread)
{
	if (region->parts.count == MOST_PARTS) {
		struct part *rest = &region->parts.items[MOST_PARTS - 1];
		rest->pid = rest->tid = -1;
		rest->threads = (rest->threads ?: 1) + 1;
		return rest;
	}
	struct part *part = region_add_part(result, region);
	part->pid = thread->pid;
	part->tid = thread->tid;
	return part;
}

/* The cheapest call counts, since the first finds the caches cold. An empty region's share comes
 * before that of the one around another. */
static void add_cost(const struct journal *journal, const struct journal_node *path,
		     const struct journal_share *share, struct result *result)
{
	bool own = !strcmp(path->name, PERFROI_EMPTY_REGION);
	for (struct mark_cost *cost = result->costs; cost < result->costs + 2; cost++) {
		struct tally *tally = own ? &cost->own : &cost->enclosing;
		if (tally->calls || !share->whole || !(own || cost->own.calls))
			return;
		tally_finish(tally, journal->events);
		tally_init(tally, journal->events);
		tally->calls = 1;
		lack_time(tally);
		for (size_t i = 0; i < journal->events; i++) {
			uint64_t least = share->series[i].min;
			tally->counters[i].sum =
				least - (own ? 0 : MIN(least, cost->own.counters[i].sum));
		}
	}
}

static void add_share(const struct journal *journal, const struct journal_node *node,
		      struct result *result)
{
	const struct journal_share *share = journal_at(journal, node->body);
	const struct journal_node *path = journal_at(journal, node->parent);
	if (journal_is_calibration(path->name, path->length)) {
		add_cost(journal, path, share, result);
		return;
	}
	if (!share->calls && !share->skipped)
		return;
	struct region *region = region_of(journal, path, result);
	struct tally tally;
	tally_init(&tally, journal->events);
	tally.calls = share->calls;
	tally.unclosed = share->unclosed;
	tally.overlapped = share->overlapped;
	tally.skipped = share->skipped;
	tally.work = share->work;
	tally.marks = share->marks;
	tally.crosses_parent = share->crosses_parent;
	lack_time(&tally);
	for (size_t i = 0; i < journal->events; i++) {
		tally.counters[i].sum = share->series[i].sum;
		tally.counters[i].outside_parent = share->series[i].outside_parent;
		add_series(journal, &share->series[i], share->whole, &tally.counters[i].calls);
	}
	journal_offset owner;
	memcpy(&owner, node->name, sizeof owner);
	tally_merge(&part_of(result, region, journal_at(journal, owner))->tally, &tally,
		    journal->events);
	if (region->scope == SCOPE_PROCESS) { /* its sums are those of the union of its calls */
		tally.marks = 0;
		for (size_t i = 0; i < journal->events; i++)
			tally.counters[i].sum = 0;
	}
	tally_merge(&region->all, &tally, journal->events);
	tally_finish(&tally, journal->events);
}

static void add_sums(const struct journal *journal, struct tally *tally, const struct reading *sum)
{
	tally->marks += sum->marks;
	for (size_t i = 0; i < journal->events; i++)
		tally->counters[i].sum += sum->counts[i];
}

#define EACH_NODE(node, journal)                                                                   \
	for (const struct journal_node *node = journal_at(journal, (journal)->first); node;        \
	     node = journal_at(journal, node->later))

bool journal_to_result(struct journal *journal, struct result *result, struct error *error)
{
	JOURNAL_LOCKED(journal);
	journal_end_process(journal, -1);
	if (journal->full)
		return fail(
			error,
			"the statistics passed %d MiB: the program has too many threads, or too "
			"many differently named regions",
			JOURNAL_BYTES >> 20);
	EACH_NODE(node, journal)
	{
		const struct journal_path *path = journal_at(journal, node->body);
		const uint64_t *count = journal_at(journal, node->body);
		if (node->kind == JOURNAL_SHARE)
			add_share(journal, node, result);
		else if (node->kind == JOURNAL_PROCESS_PATH && path->begun)
			add_sums(journal, &region_of(journal, node, result)->all, &path->sum);
		else if (notes[node->kind].kind && *count)
			add_note(journal, node, *count, result);
	}

	if (journal->suspended)
		result_note(
			result, "suspended", NULL, journal->suspended,
			"regions were suspended and never resumed, and their calls are not counted");

	struct tally *total = &result->total.all;
	result->total.scope = SCOPE_PROCESS;
	tally_finish(total, journal->events);
	tally_init(total, journal->events);
	total->calls = 1;
	lack_time(total);
	add_sums(journal, total, &journal->retired);
	for (size_t i = 0; i < journal->events; i++)
		distribution_add(&total->counters[i].calls, total->counters[i].sum, 1);
	return true;
}
