/* The log of a thread's boundaries, which it keeps only for --trace and --sample. */
#ifndef PERFROI_LOG_H
#define PERFROI_LOG_H

#include "handshake.h"
#include "nodes.h"

PERFROI_DEFINITIONS_BEGIN

PERFROI_FUNCTION int perfroi_log_init(struct perfroi_thread *thread)
{
	uint32_t size = perfroi_record_size(thread->welcome.logs, thread->columns);
	uint32_t slots = perfroi_log_slots(size);
	if (!thread->welcome.logs)
		return 1;
	if (!perfroi_reserve(thread, slots * size))
		return 0;
	thread->block->log.records = perfroi_allocate(thread->block, slots * size);
	thread->logs = thread->welcome.logs;
	thread->record_size = size;
	thread->log_slots = slots;
	thread->log_until = slots / 2;
	return 1;
}

/* Rings when half of the log is written, and waits only if all of it is. */
PERFROI_FUNCTION void perfroi_log_turn(struct perfroi_thread *thread)
{
	struct perfroi_log *log = &thread->block->log;
	struct perfroi_timespec pause = { 0, PERFROI_PULSE_EVERY };
	uint64_t start = perfroi_now(thread);
	uint32_t tail;
	int rung = perfroi_controller_lives(thread) && perfroi_ring(thread, PERFROI_VERB_PING);
	/* The controller moves the tail and then looks at `waiting`. */
	__atomic_store_n(&log->waiting, 1, __ATOMIC_SEQ_CST);
	while (log->head - (tail = __atomic_load_n(&log->tail, __ATOMIC_SEQ_CST)) >
		       thread->log_slots / 2 &&
	       thread->logs) {
		if (rung && perfroi_controller_lives(thread)) {
			PERFROI_SYSCALL(futex, &log->tail, PERFROI_FUTEX_WAIT, tail, &pause);
		} else {
			perfroi_lose(thread, PERFROI_LOST_LOG, "", 0);
			thread->logs = 0;
		}
	}
	__atomic_store_n(&log->waiting, 0, __ATOMIC_RELAXED);
	thread->log_until = log->head + thread->log_slots / 2;
	thread->block->costs.spent += perfroi_now(thread) - start;
}

/* Records that at `time` the thread came to be in the node `current`, having `closed` a call whose
 * columns are in the block's `last`, or 0. */
PERFROI_FUNCTION void perfroi_log_append(struct perfroi_thread *thread, uint32_t current,
					 uint32_t closed, uint64_t time)
{
	struct perfroi_block *block = thread->block;
	uint32_t head = block->log.head;
	struct perfroi_record *record = PERFROI_AT(
		struct perfroi_record, block,
		block->log.records + (head & (thread->log_slots - 1)) * thread->record_size);
	while (thread->logs & PERFROI_LOG_MOVES && current != PERFROI_ROOT &&
	       perfroi_node_at(thread, current)->state == PERFROI_PASSING)
		current = perfroi_node_at(thread, current)->parent;
	record->current = current;
	record->closed = closed;
	record->time = time;
	for (uint32_t c = 0; closed && thread->logs & PERFROI_LOG_CALLS && c < thread->columns; c++)
		((uint64_t *)(void *)(record + 1))[c] = block->last[c];
	/* Pairs with the controller's load of `head`. */
	__atomic_store_n(&block->log.head, ++head, __ATOMIC_RELEASE);
	if (PERFROI_UNLIKELY(head == thread->log_until))
		perfroi_log_turn(thread);
}

/* Samples that come after this belong to the node. */
PERFROI_INLINE void perfroi_log_move(struct perfroi_thread *thread, uint32_t current)
{
	if (PERFROI_UNLIKELY(thread->logs & PERFROI_LOG_MOVES))
		perfroi_log_append(thread, current, 0, perfroi_now(thread));
}

/* The current node's call has been read, and is about to be left. */
PERFROI_INLINE void perfroi_log_call(struct perfroi_thread *thread, struct perfroi_node *node)
{
	if (PERFROI_UNLIKELY(thread->logs))
		perfroi_log_append(thread, node->parent, thread->block->current,
				   perfroi_node_reading(node)[0] + thread->block->last[0]);
}

PERFROI_DEFINITIONS_END

#endif
