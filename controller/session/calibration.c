/* What marks cost, as the target measured it for itself when it joined. */
#include <sys/param.h>

#include "session/state.h"
#include "session/unfold.h"

/* Unfolds the calibration node that is inside the other, or the other. */
static bool unfold_rehearsal(struct client *client, bool inner, struct ledger *ledger)
{
	struct perfroi_node node, parent;
	bool folding = false;
	for (uint32_t at = client->block.shared->newest; block_node(&client->block, at, &node);
	     at = node.older) {
		if (!block_is_calibration(&client->block, &node) ||
		    inner != (block_node(&client->block, node.parent, &parent) &&
			      block_is_calibration(&client->block, &parent)))
			continue;
		for (int bank = 0; bank < 2; bank++)
			if (node.calls[bank] &&
			    !unfold_calls(&client->block, node.calls[bank], 0,
					  client->session->plan, ledger, &folding))
				return false;
	}
	return ledger->counts.calls >=
	       (inner ? PERFROI_CALIBRATION_ROUNDS * PERFROI_CALIBRATION_PAIRS
		      : PERFROI_CALIBRATION_ROUNDS);
}

/* Medians, since the first calls are slower than the rest. */
static bool gather_thread(struct client *client, struct calibration *calibration)
{
	const struct plan *plan = client->session->plan;
	struct ledger inner, outer;
	ledger_init(&inner, plan);
	ledger_init(&outer, plan);
	bool known =
		unfold_rehearsal(client, true, &inner) && unfold_rehearsal(client, false, &outer);
	for (size_t c = 0; known && c <= plan->events.count; c++) {
		uint64_t own = 0, around = 0;
		distribution_percentile(&inner.spreads[c], 50, &own);
		/* The least is the rehearsal's last call, which holds nothing. */
		distribution_percentile(&outer.spreads[c], 50, &around);
		calibration->own.sums[c] = own;
		calibration->enclosing.sums[c] = perfroi_rise(own, around);
	}
	calibration->enclosing.counts.calls = known ? PERFROI_CALIBRATION_PAIRS : 0;
	/* Threads time their slow paths as they go, so only the rest is charged by the mark. */
	uint64_t spent = outer.counts.overhead / PERFROI_CALIBRATION_ROUNDS,
		 around = calibration->enclosing.sums[0];
	calibration->quick_pair = MAX(perfroi_rise(spent, around) / PERFROI_CALIBRATION_PAIRS,
				      calibration->own.sums[0]);
	ledger_finish(&inner, plan);
	ledger_finish(&outer, plan);
	return known;
}

static bool gather_process(struct client *client, struct calibration *calibration)
{
	const struct plan *plan = client->session->plan;
	size_t size = (1 + plan->events.count) * sizeof(uint64_t);
	uint64_t own = client->block.shared->process_cost,
		 enclosing = own + plan->columns[SCOPE_PROCESS] * sizeof(uint64_t);
	calibration->enclosing.counts.calls = 1;
	return client->borrowed_tree &&
	       block_copy(&client->block, own, calibration->own.sums, size) &&
	       block_copy(&client->block, enclosing, calibration->enclosing.sums, size);
}

void calibration_gather(struct client *client)
{
	struct session *session = client->session;
	for (int scope = 0; scope < 2; scope++) {
		struct calibration *calibration = &session->calibrations[scope];
		if (calibration->known || !(client->calibrates >> scope & 1))
			continue;
		if (!calibration->own.sums) {
			ledger_init(&calibration->own, session->plan);
			ledger_init(&calibration->enclosing, session->plan);
		}
		block_follow(&client->block);
		calibration->own.counts.calls = 1;
		calibration->known = scope == SCOPE_THREAD ? gather_thread(client, calibration)
							   : gather_process(client, calibration);
	}
}

/* A CPU clock is charged for the read that the wall clock leaves out. */
static uint64_t own_time(const struct session *session, const struct ledger *own)
{
	uint64_t most = own->sums[0];
	for (size_t i = 0; i < session->plan->events.count; i++)
		if (session->plan->events.items[i].usage == PERFROI_USAGE_TIME)
			most = MAX(most, own->sums[1 + i]);
	return most;
}

void calibration_close(const struct session *session, const struct ledger *ledger,
		       enum extent extent, struct tally *tally)
{
	const struct calibration *thread = &session->calibrations[SCOPE_THREAD];
	ledger_close(ledger, session->plan, extent, tally);
	if (thread->known)
		tally->overhead += tally->marks * thread->quick_pair;
	if (extent != IN_TOTAL && session->calibrations[extent].known)
		tally->overhead +=
			tally->calls * own_time(session, &session->calibrations[extent].own);
}
