/* Carries on after a signal handler has jumped out of a mark.
 *
 * The mark stopped at any instruction, as if killed, and the controller can mend that. So the
 * thread leaves its block to the controller and joins anew. */
#ifndef PERFROI_RECOVERY_H
#define PERFROI_RECOVERY_H

#include "join.h"

enum { PERFROI_MOST_JUMPS = 1024, PERFROI_JUMP_CHECKS = 1024 };

PERFROI_DEFINITIONS_BEGIN

/* Whether the thread has handlers and is in none of them: a handler's signal is blocked while it
 * runs, unless it has SA_NODEFER. */
PERFROI_FUNCTION int perfroi_is_outside_handlers(void)
{
	uint64_t blocked = 0, action[4] = { 0 };
	int handlers = 0;
	PERFROI_SYSCALL(rt_sigprocmask, PERFROI_SIG_SETMASK, 0, &blocked, 8);
	for (int open = 0; open < 2; open++)
		for (int bit = 0; bit < 64; bit++) {
			if ((int)(blocked >> bit & 1) == open)
				continue;
			PERFROI_SYSCALL(rt_sigaction, bit + 1, 0, action, 8);
			if (open ? action[1] & PERFROI_SA_NODEFER : action[0] > PERFROI_SIG_IGN)
				return 0;
			handlers += action[0] > PERFROI_SIG_IGN;
		}
	return handlers;
}

/* Whether the mark that has left the thread MARKING will never go on. Asking is slow, so a thread
 * that keeps hearing no asks seldom. */
PERFROI_INLINE int perfroi_has_jumped(const struct perfroi_thread *thread)
{
	uint64_t lost = thread->block->losses[PERFROI_LOST_INTERRUPTING];
	return (lost < PERFROI_JUMP_CHECKS || lost % PERFROI_JUMP_CHECKS == 0) &&
	       __atomic_load_n(&perfroi_copy.jumps, __ATOMIC_RELAXED) < PERFROI_MOST_JUMPS &&
	       perfroi_is_outside_handlers();
}

/* Gives up the thread's loan, and gives the node that it was in. Its memory stays for good, in case
 * the mark goes on after all. */
PERFROI_FUNCTION uint32_t perfroi_forsake(struct perfroi_thread *thread)
{
	static const uint32_t no_pulse = 0;
	uint32_t current = thread->block->current;
	__atomic_fetch_add(&perfroi_copy.jumps, 1, __ATOMIC_RELAXED);
	perfroi_lose_current(thread, PERFROI_LOST_JUMP);
	perfroi_unmap_counters(thread);
	perfroi_return_loan(thread);
	perfroi_unmap(thread->pulse, perfroi_copy.page_size);
	thread->pulse = &no_pulse;
	thread->watch_page = thread->bell_page = NULL;
	thread->lock = &thread->seen_lock;
	thread->head = &thread->seen_head;
	thread->block->thread = 0;
	thread->state = PERFROI_ORPHANED;
	perfroi_local.thread = NULL;
	return current;
}

/* Opens the forsaken path down to `innermost` again, uncounted, so that later regions keep their
 * paths and its ends find their begins. */
PERFROI_FUNCTION void perfroi_reopen(struct perfroi_thread *thread,
				     const struct perfroi_thread *forsaken, uint32_t innermost)
{
	for (uint32_t opened = PERFROI_ROOT, at, offset; opened != innermost; opened = at) {
		const struct perfroi_node *node;
		for (at = innermost; (node = perfroi_node_at(forsaken, at))->parent != opened;)
			at = node->parent;
		offset = perfroi_find_node(thread,
					   PERFROI_AT(const char, forsaken->block, node->name),
					   node->length, node->scope, 0);
		if (!offset)
			return;
		perfroi_node_at(thread, offset)->state = PERFROI_PASSING;
		thread->block->current = offset;
	}
}

PERFROI_DEFINITIONS_END

#endif
