#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "session/state.h"

struct session *session_create(struct event_base *base, const struct session_options *options,
			       const char *directory, pid_t pid, enum tree_start start,
			       struct error *error)
{
	static const struct subject nobody;
	static const struct plan no_events = { .subject = &nobody, .columns = { 1, 1 } };
	struct session *session = xcalloc(1, sizeof *session);
	session->base = base;
	session->plan = options->plan ?: &no_events;
	session->only = strings_join(&options->filter.only, ",");
	session->exclude = strings_join(&options->filter.exclude, ",");
	session->skip = options->filter.skip;
	session->trace = options->trace;
	session->sampled = options->sampled;
	session->directory = xstrdup(directory);
	TAILQ_INIT(&session->processes);
	plan_describe(session->plan, &session->result);
	filter_record(&options->filter, &session->result.settings);
	if (!tree_init(&session->tree, session->plan, pid, start, error)) {
		session_destroy(session);
		return NULL;
	}
	escapes_init(&session->escapes, base, &session->tree);
	return session;
}

void session_start(struct session *session)
{
	session_take(session, IN_TOTAL, true, &session->start);
	session->start.tree[0] = clock_now();
}

void session_take(struct session *session, enum extent extent, bool whole,
		  struct boundary *boundary)
{
	*boundary = session->departed;
	if (extent == IN_PROCESSES)
		escapes_look(&session->escapes);
	if (session->displaced)
		leavers_read(&session->leavers, boundary->threads);
	EACH_CLIENT(session, client) {
		client_add_costs(client, boundary);
		if (session->displaced)
			thread_counters_read(&client->counters, SCOPE_PROCESS, boundary->threads);
	}
	tree_read(&session->tree, extent, whole, boundary->tree);
	boundary->departures = session->tree.accounting.departures;
	escapes_count(&session->escapes, boundary);
	boundary->tree[0] = clock_now();
}

struct region *session_region(struct session *session, struct result *result,
			      const struct strings *path, enum scope scope,
			      const struct properties *params)
{
	struct region *region = result_find_region(result, path, scope, params);
	if (region)
		return region;
	if (result->regions.count >= MOST_REGIONS || session->name_bytes > MOST_NAME_BYTES) {
		result_note(result, "limit", NULL, 1,
			    "regions were left out: the limit is %d, and %d MiB of paths",
			    MOST_REGIONS, MOST_NAME_BYTES >> 20);
		return NULL;
	}
	EACH(name, *path)
		session->name_bytes += strlen(*name) + 32;
	return result_region(result, path, scope, params);
}

void session_note(struct result *result, const char *kind, const char *subject, uint64_t count,
		  const char *text)
{
	if (count)
		result_note(result, kind, result->notes.count < MOST_NOTES ? subject : "others",
			    count, "%s", text);
}

static int order_spans(const void *a, const void *b)
{
	const struct span *left = a, *right = b;
	return (left->region > right->region) - (left->region < right->region);
}

struct span *session_span(struct session *session, const struct strings *path,
			  const struct properties *params)
{
	struct span wanted = { session_region(session, &session->result, path, SCOPE_PROCESS,
					      params),
			       .to_skip = session->skip };
	if (!wanted.region)
		return NULL;
	struct span **found = must(tsearch(&wanted, &session->span_index, order_spans));
	if (*found == &wanted) {
		*found = *APPEND(session->spans) =
			memcpy(xcalloc(1, sizeof wanted), &wanted, sizeof wanted);
		ledger_init(&(*found)->ledger, session->plan);
		const struct span key = { result_find_parent(&session->result, (*found)->region,
							     SCOPE_PROCESS) };
		struct span **parent = tfind(&key, &session->span_index, order_spans);
		(*found)->parent = parent ? *parent : nullptr;
	}
	return *found;
}

void session_enter(struct session *session, struct call *call, struct span *span)
{
	session_drain_samples(session);
	call_enter(call, span);
	if (call->span)
		*APPEND(session->open_spans) = span;
}

void session_leave(struct session *session, const struct client *client, struct traced *traced,
		   struct call *call, const struct boundary *end, struct tally counts,
		   struct ledger *part)
{
	session_drain_samples(session);
	struct span **last = &session->open_spans.items[--session->open_spans.count], **at = last;
	while (*at != call->span)
		at--;
	for (; at < last; at++)
		at[0] = at[1];
	if (session->trace)
		trace_process_call(session, client, traced, call, end);
	call_leave(call, session->plan, end, counts, part);
}

const struct strings *session_get_programs(const struct session *session)
{
	return &session->programs;
}

void session_reaped(struct session *session, const struct rusage *usage)
{
	accounting_reaped(&session->tree.accounting, usage);
}

bool session_sees_escapes(struct session *session)
{
	escapes_look(&session->escapes);
	return session->escapes.all_seen;
}

uint64_t session_covered_time(struct session *session)
{
	return tree_covered_time(&session->tree);
}

void session_spoil(struct session *session, const char *reason)
{
	session->spoilt = reason;
}

void session_snapshot(struct session *session, struct result *result)
{
	struct boundary now;
	size_t name_bytes = session->name_bytes;
	result_copy(result, &session->result);
	EACH_CLIENT(session, client)
		collect_client(client, false, result);
	session_take(session, IN_TOTAL, true, &now);
	collect_session(session, &now, result);
	session->name_bytes = name_bytes;
	result->running = true;
}

void session_end(struct session *session, struct result *result)
{
	struct boundary end;
	if (session->gate)
		gate_regions_close(session->gate);
	EACH_CLIENT(session, client)
		handshake_close(client);
	escapes_look(&session->escapes);
	session_take(session, IN_TOTAL, true, &end);
	session_drain_samples(session);
	clients_retire(session);
	session_note(&session->result, "suspended", NULL, perfroi_rise(end.resumed, end.suspended),
		     "regions were suspended and never resumed, and their calls are not counted");
	collect_session(session, &end, &session->result);
	*result = TAKE(session->result, (struct result){ 0 });
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	session->drain = NULL;
	clients_retire(session);
	gate_regions_destroy(session->gate);
	tdestroy(session->span_index, keep_item);
	EACH(span, session->spans) {
		span_finish(*span, session->plan);
		traced_finish(&(*span)->traced);
		free(*span);
	}
	for (struct calibration *c = session->calibrations; c < session->calibrations + 2; c++) {
		ledger_finish(&c->own, session->plan);
		ledger_finish(&c->enclosing, session->plan);
	}
	free(session->spans.items);
	free(session->open_spans.items);
	result_finish(&session->result);
	nesting_finish(&session->nesting);
	strings_finish(&session->programs);
	leavers_finish(&session->leavers);
	escapes_finish(&session->escapes);
	tree_finish(&session->tree);
	free(session->only);
	free(session->exclude);
	free(session->directory);
	free(session);
}
