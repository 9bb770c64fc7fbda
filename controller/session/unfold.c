#include "session/unfold.h"

#include <perfroi_fold.h>
#include <string.h>
#include <sys/param.h>

/* A thread leaves a bank alone once it is switched, so only a fold under way can disturb a look. */
enum { LOOKS = 8 };

struct look {
	const struct block *block;
	struct perfroi_calls calls;
	bool folding;
	uint64_t last[PERFROI_MAX_COLUMNS];
};

/* Exactly, where doubles would cancel: squares - sum * sum / count. */
static double centred_squares(const struct perfroi_moments *moments, uint64_t count)
{
	perfroi_wide squares = (perfroi_wide)moments->squares_high << 64 | moments->squares_low;
	perfroi_wide whole = (perfroi_wide)moments->sum * moments->sum;
	perfroi_wide centred = squares - whole / count;
	return MAX(0, (double)centred - (double)(whole % count) / (double)count);
}

static void add_bucket(struct distribution *exact, struct distribution *coarse, uint32_t bucket,
		       uint64_t count, uint64_t *sum)
{
	if (bucket < PERFROI_EXACT_BELOW)
		*sum += bucket * count;
	distribution_add(bucket < PERFROI_EXACT_BELOW ? exact : coarse,
			 perfroi_bucket_middle(bucket), count);
}

static bool unfold_series(const struct look *look, uint32_t column, struct distribution *spread,
			  uint64_t *sum)
{
	CLEANUP(distribution_finish) struct distribution coarse = { 0 };
	const struct perfroi_series *shared =
		block_at(look->block, look->calls.series + (uint64_t)column * sizeof *shared,
			 sizeof *shared);
	struct perfroi_series series = { 0 };
	uint64_t expected = look->calls.started - PERFROI_FIRST_CALLS, found = 0,
		 value = look->last[column];
	if (look->calls.series && !shared)
		return false;
	if (look->calls.series) {
		/* In the opposite order to the thread's stores. */
		struct perfroi_moments now = shared->now;
		uint64_t touched = __atomic_load_n(&shared->touched, __ATOMIC_SEQ_CST);
		series = *shared;
		series.now = look->folding && touched == look->calls.started ? series.before : now;
	}
	for (uint32_t row = 0; row < PERFROI_ROWS; row++) {
		uint64_t counts[PERFROI_ROW_BUCKETS];
		if (series.rows[row] &&
		    !block_copy(look->block, series.rows[row], counts, sizeof counts))
			return false;
		for (uint32_t i = 0; series.rows[row] && i < PERFROI_ROW_BUCKETS; i++) {
			if (counts[i] > expected - found)
				return false;
			found += counts[i];
			if (counts[i])
				add_bucket(spread, &coarse, row * PERFROI_ROW_BUCKETS + i,
					   counts[i], sum);
		}
	}
	if (look->folding && found < expected) {
		add_bucket(spread, &coarse, perfroi_bucket_of(value), 1, sum);
		found++;
	}
	if (look->folding && value >= PERFROI_EXACT_BELOW) {
		perfroi_moments_add(&series.now, value);
		series.min = series.min ? MIN(series.min, value) : value;
		series.max = MAX(series.max, value);
	}
	if (found != expected || series.min > series.max)
		return false;
	if (coarse.count) {
		*sum += series.now.sum;
		coarse.coarse = true;
		coarse.min = series.min;
		coarse.max = series.max;
		coarse.mean = (double)series.now.sum / (double)coarse.count;
		coarse.squares = centred_squares(&series.now, coarse.count);
		distribution_merge(spread, &coarse);
	}
	return true;
}

static bool unfold_once(const struct look *look, const struct plan *plan, struct ledger *ledger)
{
	uint32_t columns = plan->columns[SCOPE_THREAD];
	for (uint64_t call = 1; call <= MIN(look->calls.started, PERFROI_FIRST_CALLS); call++) {
		uint64_t row[PERFROI_MAX_COLUMNS];
		if (call > look->calls.calls)
			memcpy(row, look->last, sizeof row);
		else if (!block_copy(look->block,
				     look->calls.first + (call - 1) * columns * sizeof *row, row,
				     columns * sizeof *row))
			return false;
		ledger_add(ledger, plan, SCOPE_THREAD, row);
		ledger_spread(ledger, plan, row);
	}
	for (uint32_t c = 0; look->calls.started > PERFROI_FIRST_CALLS && c < columns; c++) {
		CLEANUP(distribution_finish) struct distribution unused = { 0 };
		if (!unfold_series(look, c, c <= plan->events.count ? &ledger->spreads[c] : &unused,
				   &ledger->sums[c]))
			return false;
	}
	return true;
}

bool unfold_calls(struct block *block, uint32_t offset, uint64_t open_work, const struct plan *plan,
		  struct ledger *ledger, bool *folding)
{
	for (int looks = 0; looks < LOOKS; looks++) {
		block_follow(block);
		struct look look = { block };
		const struct perfroi_calls *shared = block_at(block, offset, sizeof *shared);
		if (!shared)
			return false;
		uint64_t calls = __atomic_load_n(&shared->calls, __ATOMIC_ACQUIRE),
			 started = __atomic_load_n(&shared->started, __ATOMIC_ACQUIRE);
		look.calls = *shared;
		look.calls.calls = calls;
		look.calls.started = started;
		look.folding = started != calls;
		memcpy(look.last, block->shared->last, sizeof look.last);

		struct ledger own;
		ledger_init(&own, plan);
		bool sound = started - calls <= 1 && unfold_once(&look, plan, &own);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		sound = sound && __atomic_load_n(&shared->started, __ATOMIC_RELAXED) == started &&
			__atomic_load_n(&shared->calls, __ATOMIC_RELAXED) == calls;
		if (sound) {
			own.counts = (struct tally){
				.calls = started,
				.work = look.folding ? look.calls.work_before + open_work
						     : look.calls.work,
				.marks = look.calls.inside.marks - look.calls.inside.hellos,
				.hellos = look.calls.inside.hellos,
				.overhead = look.calls.inside.spent,
			};
			ledger_merge(ledger, &own, plan);
			*folding |= look.folding;
		}
		ledger_finish(&own, plan);
		if (sound)
			return true;
	}
	return false;
}
