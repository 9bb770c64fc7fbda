/* Puts calls into the trace, each with the events that are exact for it. */
#include "session/state.h"

uint64_t trace_thread_events(const struct client *client)
{
	const struct plan *plan = client->session->plan;
	uint64_t known = ~client_unread(client) & ~client->counters.missing;
	for (size_t i = 0; i < plan->events.count; i++)
		if (plan->events.items[i].reasons[IN_THREADS])
			known &= ~(1ull << i);
	return known;
}

static void start_track(struct session *session, const struct client *client, struct traced *traced,
			const struct region *region, uint64_t known)
{
	traced_finish(traced);
	traced->known = known;
	traced->track = (struct track){ .pid = client ? client->process->pid : 0,
					.tid = client ? client->tid : 0,
					.thread = client ? client->name : "control FIFOs",
					.path = region->path,
					.scope = region->scope };
	for (size_t i = 0; i < session->plan->events.count; i++)
		if (known >> i & 1 &&
		    session->plan->events.items[i].source->kind != EVENT_DURATION) {
			traced->columns[traced->track.events.count] = 1 + i;
			strings_add(&traced->track.events,
				    session->plan->events.items[i].quantity.name);
		}
	trace_write_track(session->trace, &traced->track);
}

void trace_columns(struct session *session, const struct client *client, struct traced *traced,
		   const struct region *region, uint64_t end, const uint64_t *columns,
		   uint64_t known)
{
	uint64_t values[PERFROI_MAX_EVENTS], duration = columns[0];
	if (!traced->track.number || traced->known != known)
		start_track(session, client, traced, region, known);
	for (size_t i = 0; i < traced->track.events.count; i++)
		values[i] = columns[traced->columns[i]];
	trace_write_call(session->trace, &traced->track,
			 &(struct trace_call){ end - duration, duration, values });
}

void trace_process_call(struct session *session, const struct client *client, struct traced *traced,
			const struct call *call, const struct boundary *end)
{
	const struct plan *plan = session->plan;
	struct ledger ledger;
	struct tally tally;
	uint64_t known = 0;
	ledger_init(&ledger, plan);
	boundary_charge(&ledger, plan, &call->begin, end, false);
	ledger_close(&ledger, plan, IN_PROCESSES, &tally);
	for (size_t i = 0; i < plan->events.count; i++)
		known |= (uint64_t)(!tally.counters[i].reason &&
				    counter_running(&tally.counters[i]) == 1)
			 << i;
	trace_columns(session, client, traced, call->span->region, end->tree[0], ledger.sums,
		      known & ~session->tree.unread[IN_PROCESSES]);
	tally_finish(&tally, plan->events.count);
	ledger_finish(&ledger, plan);
}

void traced_finish(struct traced *traced)
{
	strings_finish(&traced->track.events);
}
