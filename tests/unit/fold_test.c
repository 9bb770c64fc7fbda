#include <criterion/criterion.h>
#include <math.h>
#include <perfroi_fold.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "seeded.h"
#include "session/unfold.h"

enum { CALLS = 60, WORK = 3 };

static const struct plan plan = { .columns = { 1, 1 } };

static void fold_all(struct perfroi_block *block, const uint64_t *values)
{
	block->used = sizeof *block;
	block->root.work = WORK;
	for (size_t i = 0; i < CALLS; i++) {
		block->last[0] = values[i];
		PERFROI_IN_ORDER();
		perfroi_fold(block, &block->root, 1);
		PERFROI_IN_ORDER();
	}
}

/* Checks that the block holds just the first few values, and gives how many. */
static uint64_t check_prefix(struct block *block, const uint64_t *values, int *interrupted)
{
	struct ledger ledger;
	bool folding = false;
	uint64_t sum = 0, least = UINT64_MAX, most = 0;
	double squares = 0;
	ledger_init(&ledger, &plan);
	cr_assert(
		unfold_calls(block, block->shared->root.calls[0], WORK, &plan, &ledger, &folding));
	uint64_t calls = ledger.counts.calls;
	for (size_t i = 0; i < calls; i++)
		sum += values[i], least = MIN(least, values[i]), most = MAX(most, values[i]);
	for (size_t i = 0; i < calls; i++)
		squares += pow((double)values[i] - (double)sum / (double)calls, 2);
	const struct distribution *spread = &ledger.spreads[0];
	cr_assert(ledger.sums[0] == sum && spread->count == calls &&
		  ledger.counts.work == calls * WORK);
	cr_assert(!calls || (spread->min == least && spread->max == most));
	cr_assert_float_eq(spread->squares, squares, 1e-9 * squares);
	*interrupted += folding;
	ledger_finish(&ledger, &plan);
	return calls;
}

Test(fold, a_kill_at_any_instruction_leaves_whole_calls)
{
	struct seeded seeded = { { 3 } };
	struct block block;
	uint64_t values[CALLS], calls = 0;
	int status, interrupted = 0;
	AUTO_CLOSE int fd = block_init(&block);
	for (size_t i = 0; i < CALLS; i++)
		values[i] = seeded_bits(&seeded) >> (24 + seeded_below(&seeded, 40));
	pid_t child = fork();
	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			_exit(77);
		raise(SIGSTOP);
		fold_all(block.shared, values);
		_exit(0);
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		if (block.shared->root.calls[0]) {
			uint64_t now = check_prefix(&block, values, &interrupted);
			cr_assert(now == calls || now == calls + 1);
			calls = now;
		}
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
	}
	block_finish(&block);
	if (WEXITSTATUS(status) == 77)
		cr_skip_test("ptrace is not permitted");
	cr_assert_eq(calls, CALLS);
	cr_assert_gt(interrupted, 10 * CALLS);
}

Test(fold, a_bucket_s_middle_is_within_two_percent)
{
	struct seeded seeded = { { 4 } };
	for (int round = 0; round < 100000; round++) {
		uint64_t value = seeded_bits(&seeded) >> seeded_below(&seeded, 64);
		uint32_t bucket = perfroi_bucket_of(value);
		uint64_t middle = perfroi_bucket_middle(bucket);
		cr_assert(bucket < PERFROI_ROWS * PERFROI_ROW_BUCKETS &&
			  perfroi_bucket_of(middle) == bucket);
		cr_assert_leq(MAX(value, middle) - MIN(value, middle),
			      value < PERFROI_EXACT_BELOW ? 0 : value / 64);
	}
}
