/* Turns what the blocks and the spans hold into a result. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "session/state.h"
#include "session/ticks.h"
#include "session/unfold.h"

struct found {
	uint32_t offset;
	bool folding;
	struct ledger ledger;
};

struct collection {
	struct client *client;
	struct result *result;
	ARRAY(struct found) nodes;			   /* newest first */
	uint64_t now[PERFROI_MAX_COLUMNS + 1], unread_now; /* the thread's last reading */
	void *regions;					   /* in which it has a part */
	bool has_read, damaged;
};

static const char *const losses[PERFROI_LOSSES] = {
	[PERFROI_LOST_TOO_DEEP] = TOO_DEEP,
	[PERFROI_LOST_NAME_TOO_LONG] = "regions were not counted: a name has more than 4,096 bytes",
	[PERFROI_LOST_NO_MEMORY] =
		"regions were not counted: their thread had no memory left for them",
	[PERFROI_LOST_INTERRUPTING] =
		"regions were not counted: they ran in a signal handler that interrupted a mark, or after it had jumped out",
	[PERFROI_LOST_JUMP] =
		"a signal handler jumped out of a mark; the regions that were open then are counted only up to the next mark",
	[PERFROI_LOST_UNHEARD] =
		"process regions were not counted: their thread had no descriptor to reach the controller with; raise 'ulimit -n'",
	[PERFROI_LOST_CONTEXT_FULL] =
		"regions were cut short at a suspend: their names and counts do not fit in a context",
	[PERFROI_LOST_LOG] =
		"threads could not hand over their logs, so their later calls are not traced or sampled",
	[PERFROI_LOST_BEHIND] =
		"a task's region kept counting while the task waited, since a process region or an adopted path was open inside it",
	[PERFROI_LOST_NO_LOAN] = "regions were not counted: their thread could not borrow counters",
};

static int order_pointers(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

/* Several nodes of a thread may have one path. Past the limit, threads share a last part. */
static void add_part(struct collection *collection, struct region *region,
		     const struct tally *tally)
{
	const struct client *client = collection->client;
	struct part *part =
		region->parts.count ? &region->parts.items[region->parts.count - 1] : NULL;
	bool first = !tfind(region, &collection->regions, order_pointers);
	must(tsearch(region, &collection->regions, order_pointers));
	if (!part || (first && region->parts.count <= MOST_PARTS)) {
		part = region_add_part(collection->result, region);
		part->threads = 0;
	}
	part->threads += first;
	tally_merge(&part->tally, tally, collection->result->events.count);
	if (first && region->parts.count <= MOST_PARTS) {
		part->pid = client->process->pid;
		part->tid = client->tid;
		part->name = xstrdup(client->name);
	}
}

/* The shared part keeps its histograms, to go on merging. */
static void summarise_part(const void *node, VISIT visit, void *result)
{
	struct region *region = *(struct region *const *)node;
	if ((visit == leaf || visit == postorder) && region->parts.count <= MOST_PARTS)
		tally_summarise(&region->parts.items[region->parts.count - 1].tally,
				((struct result *)result)->events.count);
}

static void unfold_bank(struct collection *collection, uint32_t bank)
{
	struct client *client = collection->client;
	struct perfroi_node node;
	EACH(found, collection->nodes) {
		if (!block_node(&client->block, found->offset, &node) ||
		    node.scope != PERFROI_THREAD || !node.calls[bank])
			continue;
		if (!found->ledger.sums)
			ledger_init(&found->ledger, client->session->plan);
		collection->damaged |=
			!unfold_calls(&client->block, node.calls[bank], node.work,
				      client->session->plan, &found->ledger, &found->folding);
	}
}

/* Counts the call that the thread died in, up to its death. */
static void close_open_call(struct collection *collection, const struct perfroi_node *node,
			    const struct strings *path, struct found *found)
{
	struct client *client = collection->client;
	const struct plan *plan = client->session->plan;
	struct ledger *ledger = &found->ledger;
	uint64_t change[PERFROI_MAX_COLUMNS];
	if (!block_copy(&client->block, found->offset + sizeof *node, change,
			plan->columns[SCOPE_THREAD] * sizeof *change))
		return;
	if (!collection->has_read) {
		collection->has_read = true;
		collection->unread_now =
			thread_counters_read(&client->counters, SCOPE_THREAD, collection->now);
		collection->now[0] = client->log ? clock_now() : ticks_now();
	}
	for (size_t c = 0; c < plan->columns[SCOPE_THREAD]; c++)
		change[c] = perfroi_rise(change[c], collection->now[c]);
	if (!ledger->counts.calls)
		ledger_void(ledger, plan, collection->unread_now,
			    "its thread died inside it, and the kernel's accounting went with it");
	else if (collection->unread_now)
		session_note(
			collection->result, "unclosed", NULL, 1,
			"events from the kernel's accounting leave out a call that its thread died in");
	if (client->session->trace) {
		CLEANUP(traced_finish) struct traced traced = { 0 };
		trace_columns(client->session, client, &traced, &(struct region){ *path },
			      collection->now[0], change,
			      trace_thread_events(client) & ~collection->unread_now);
	}
	ledger_add(ledger, plan, SCOPE_THREAD, change);
	ledger->counts.calls++;
	ledger->counts.unclosed++;
	ledger->counts.work += node->work;
}

static void add_abandoned(struct collection *collection, const struct perfroi_node *node,
			  struct ledger *ledger)
{
	const struct plan *plan = collection->client->session->plan;
	uint64_t sums[PERFROI_MAX_COLUMNS + 1];
	uint32_t columns = plan->columns[SCOPE_THREAD];
	if (!node->unclosed || !block_copy(&collection->client->block, node->abandoned, sums,
					   (columns + 1) * sizeof *sums))
		return;
	ledger_add(ledger, plan, SCOPE_THREAD, sums);
	ledger->counts.calls += node->unclosed;
	ledger->counts.unclosed += node->unclosed;
	ledger->counts.work += sums[columns];
}

static void void_unread(const struct client *client, struct ledger *ledger)
{
	const struct plan *plan = client->session->plan;

	ledger_void(ledger, plan, client->counters.missing,
		    "a thread had no descriptors to spare for counters; raise 'ulimit -n'");
	ledger_void(ledger, plan, client_unread(client), UNREAD);
}

static void collect_node(struct collection *collection, struct found *found, bool final)
{
	CLEANUP(strings_finish) struct strings path = { 0 };
	struct client *client = collection->client;
	struct session *session = client->session;
	struct result *result = collection->result;
	struct ledger *ledger = &found->ledger;
	struct perfroi_node node;
	if (!block_node(&client->block, found->offset, &node) ||
	    !block_path(&client->block, found->offset, &path)) {
		collection->damaged = true;
		return;
	}
	if (node.strays) {
		AUTO_FREE char *name = strings_join(&path, "/");
		session_note(
			result, "end-without-begin", name, node.strays,
			"it was ended where it was not open: with no begin, out of order, on another thread or in the other scope");
	}
	if (node.scope != PERFROI_THREAD)
		return;
	const bool outside =
		nesting_add_node(&session->nesting, &client->block, found->offset, &path);
	if (!ledger->sums)
		ledger_init(ledger, session->plan);
	ledger->counts.skipped = node.skipped;
	add_abandoned(collection, &node, ledger);
	if (final && node.state == PERFROI_COUNTING && !found->folding)
		close_open_call(collection, &node, &path, found);
	struct region *region = ledger->counts.calls || node.skipped
					? session_region(session, result, &path, SCOPE_THREAD, NULL)
					: NULL;
	if (!region)
		return;
	struct tally tally;
	void_unread(client, ledger);
	calibration_close(session, ledger, IN_THREADS, &tally);
	for (size_t i = 0; outside && i <= result->events.count; i++)
		counter_in(&tally, i)->outside_parent = counter_in(&tally, i)->sum;
	tally_merge(&region->all, &tally, result->events.count);
	add_part(collection, region, &tally);
	tally_finish(&tally, result->events.count);
}

/* Closes a ledger of the tree's counts. */
static void close_tree_ledger(struct session *session, const struct ledger *from,
			      enum extent extent, struct tally *tally)
{
	uint64_t perf_events = ~layout_events(&session->tree.usage[IN_TOTAL]);
	struct ledger ledger;
	ledger_init(&ledger, session->plan);
	ledger_merge(&ledger, from, session->plan);
	if (session->spoilt)
		ledger_void(&ledger, session->plan, perf_events, session->spoilt);
	ledger_void(&ledger, session->plan, session->tree.unread[extent], UNREAD);
	calibration_close(session, &ledger, extent, tally);
	ledger_finish(&ledger, session->plan);
}

static struct region *region_of(const struct span *span, struct result *result)
{
	return result_find_region(result, &span->region->path, SCOPE_PROCESS,
				  &span->region->params);
}

static void collect_notes(const struct collection *collection)
{
	const struct client *client = collection->client;
	for (int loss = 0; loss < PERFROI_LOSSES; loss++) {
		AUTO_FREE char *name = xstrndup(client->block.shared->lost_names[loss],
						sizeof *client->block.shared->lost_names);
		session_note(collection->result, "limit", name, client->block.shared->losses[loss],
			     losses[loss]);
	}
	session_note(
		collection->result, "damaged", client->name, collection->damaged,
		client->block.outgrown
			? "regions were left out: perfroi ran out of memory to read them in"
			: "regions were left out: the program overwrote the memory that held them");
	session_note(
		collection->result, "accounting", NULL, client->counters.by_usage,
		"threads had no descriptors to spare, and read the kernel's accounting, whose page faults include the kernel's; raise 'ulimit -n'");
}

void collect_client(struct client *client, bool final, struct result *result)
{
	struct session *session = client->session;
	struct collection collection = { client, result };
	struct perfroi_node node;
	if (!session->calibrations[SCOPE_THREAD].known || client->calibrates)
		EACH_CLIENT(session, other)
			calibration_gather(other);

	uint32_t at = __atomic_load_n(&client->block.shared->newest, __ATOMIC_ACQUIRE);
	block_follow(&client->block);
	for (; at && collection.nodes.count < MOST_REGIONS && block_node(&client->block, at, &node);
	     at = node.older)
		if (node.scope != PERFROI_BASE && !block_is_calibration(&client->block, &node))
			APPEND(collection.nodes)->offset = at;
	collection.damaged = at != 0;

	/* Each bank is read while the thread fills the other, and together they hold every call
	 * that closed before the switch. */
	client->bank ^= 1;
	unfold_bank(&collection, client->bank);
	__atomic_store_n(&client->block.shared->bank, client->bank, __ATOMIC_SEQ_CST);
	unfold_bank(&collection, client->bank ^ 1);
	for (size_t i = collection.nodes.count; i-- > 0;) {
		collect_node(&collection, &collection.nodes.items[i], final);
		ledger_finish(&collection.nodes.items[i].ledger, session->plan);
	}
	free(collection.nodes.items);

	EACH(share, client->shares) {
		struct tally tally;
		close_tree_ledger(session, &share->ledger, IN_PROCESSES, &tally);
		add_part(&collection, region_of(share->span, result), &tally);
		tally_finish(&tally, result->events.count);
	}
	twalk_r(collection.regions, summarise_part, result);
	tdestroy(collection.regions, keep_item);
	collect_notes(&collection);
}

void collect_session(struct session *session, const struct boundary *end, struct result *result)
{
	const struct plan *plan = session->plan;
	struct ledger ledger;
	nesting_apply(&session->nesting, result);
	EACH(span, session->spans) {
		struct tally *all = &region_of(*span, result)->all;
		ledger_init(&ledger, plan);
		span_total(*span, plan, &ledger);
		tally_finish(all, result->events.count);
		close_tree_ledger(session, &ledger, IN_PROCESSES, all);
		ledger_finish(&ledger, plan);
	}

	/* Waiting for a child gives us the switches of everything that it has waited for. */
	struct boundary start = session->start;
	if (session->tree.accounting.adopts && !session->tree.accounting.members.count)
		start.departures = end->departures;
	ledger_init(&ledger, plan);
	ledger.counts.calls = 1;
	boundary_charge(&ledger, plan, &start, end, true);
	tally_finish(&result->total.all, result->events.count);
	close_tree_ledger(session, &ledger, IN_TOTAL, &result->total.all);
	ledger_finish(&ledger, plan);

	EACH(program, session->escapes.programs)
		session_note(
			result, "escaped", *program, 1,
			"it gained privilege, so the kernel took the counters off it; the total, and process regions that it ran in, are null");

	for (int scope = 0; scope < 2; scope++) {
		const struct calibration *calibration = &session->calibrations[scope];
		struct mark_cost *cost = &result->costs[scope];
		if (!calibration->known)
			continue;
		tally_finish(&cost->own, result->events.count);
		tally_finish(&cost->enclosing, result->events.count);
		ledger_close(&calibration->own, plan, scope, &cost->own);
		ledger_close(&calibration->enclosing, plan, scope, &cost->enclosing);
	}
}
