/* A process region: the handshake, with the reading of the whole tree inside it. */
#ifndef PERFROI_HANDSHAKE_H
#define PERFROI_HANDSHAKE_H

#include "groups.h"
#include "nodes.h"

/* Nanoseconds: long enough for a controller on an idle CPU to wake. */
enum { PERFROI_SPIN = 100000, PERFROI_PULSE_EVERY = 50000000 };

PERFROI_DEFINITIONS_BEGIN

PERFROI_FUNCTION int perfroi_ring(struct perfroi_thread *thread, uint32_t verb)
{
	const char *text = verb == PERFROI_VERB_ENABLE ? "enable\n"
			   : verb == PERFROI_VERB_PING ? "ping\n"
						       : "disable\n";
	if (thread->welcome.fifo == PERFROI_NO_DESCRIPTOR ||
	    (!perfroi_has_fifo(thread) &&
	     !perfroi_renew_loan(thread, thread->welcome.loans[PERFROI_PROCESS].granted)))
		return perfroi_tell(PERFROI_RING, thread->welcome.client);
	return PERFROI_SYSCALL(write, perfroi_descriptor(thread, thread->welcome.fifo), text,
			       strlen(text)) > 0;
}

/* Tells the controller about the current node, and waits for its ack or its death. False, with
 * the region's loss recorded, if there is no descriptor to ring with. */
PERFROI_FUNCTION int perfroi_shake_hands(struct perfroi_thread *thread, uint32_t verb)
{
	struct perfroi_handshake *shake = &thread->block->handshake;
	struct perfroi_timespec pause = { 0, PERFROI_PULSE_EVERY };
	uint64_t spent = thread->block->costs.spent, start = perfroi_now(thread);
	uint32_t before = shake->asked;
	int cpu = perfroi_libc_cpu(), other;
	if (!perfroi_controller_lives(thread))
		return 1;
	shake->verb = verb;
	shake->node = thread->block->current;
	shake->cpu = cpu;
	/* The controller stops watching and then looks once more, so one of us sees the other. */
	__atomic_store_n(&shake->asked, before + 1, __ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&shake->watching, __ATOMIC_SEQ_CST) && !perfroi_ring(thread, verb) &&
	    __atomic_load_n(&shake->answered, __ATOMIC_SEQ_CST) == before) {
		__atomic_store_n(&shake->asked, before, __ATOMIC_SEQ_CST);
		if (verb != PERFROI_VERB_PING)
			perfroi_lose_current(thread, PERFROI_LOST_UNHEARD);
		return 0;
	}

	other = __atomic_load_n(&shake->controller_cpu, __ATOMIC_RELAXED);
	while (other >= 0 && other != cpu &&
	       __atomic_load_n(&shake->answered, __ATOMIC_ACQUIRE) == before &&
	       perfroi_now(thread) - start < PERFROI_SPIN)
		perfroi_relax();
	if (__atomic_load_n(&shake->answered, __ATOMIC_ACQUIRE) == before) {
		/* The controller answers and then looks at `sleeping`. */
		__atomic_store_n(&shake->sleeping, 1, __ATOMIC_SEQ_CST);
		while (__atomic_load_n(&shake->answered, __ATOMIC_SEQ_CST) == before &&
		       perfroi_controller_lives(thread))
			PERFROI_SYSCALL(futex, &shake->answered, PERFROI_FUTEX_WAIT, before,
					&pause);
		__atomic_store_n(&shake->sleeping, 0, __ATOMIC_RELAXED);
	}
	thread->block->costs.spent = spent + (perfroi_now(thread) - start);
	return 1;
}

/* The clock is read on the region's side of the counters. */
PERFROI_FUNCTION void perfroi_take_tree(struct perfroi_thread *thread, uint64_t *reading,
					int at_end)
{
	uint64_t start = perfroi_nanoseconds(PERFROI_CLOCK_MONOTONIC), now;
	perfroi_read_groups(thread, PERFROI_PROCESS, at_end);
	memcpy(reading, thread->sums, thread->welcome.columns[PERFROI_PROCESS] * sizeof *reading);
	now = perfroi_nanoseconds(PERFROI_CLOCK_MONOTONIC);
	reading[0] = at_end ? start : now;
	thread->block->costs.spent += now - start;
}

/* Leaves the least that an empty process region costs, to itself and then to one around it, where
 * the controller looks for it. */
PERFROI_FUNCTION void perfroi_calibrate_process(struct perfroi_thread *thread)
{
	struct perfroi_block *block = thread->block;
	uint32_t columns = thread->welcome.columns[PERFROI_PROCESS];
	uint32_t offset = perfroi_allocate(block, 4 * sizeof(uint64_t) * columns);
	uint64_t *least = PERFROI_AT(uint64_t, block, offset), *begin = least + 2 * columns;
	for (int round = 0;
	     round < PERFROI_CALIBRATION_ROUNDS && thread->welcome.loans[PERFROI_PROCESS].count;
	     round++) {
		perfroi_take_tree(thread, begin + columns, 0);
		perfroi_shake_hands(thread, PERFROI_VERB_PING);
		perfroi_take_tree(thread, begin, 0);
		for (uint32_t row = 0; row < 2 * columns; row += columns) {
			perfroi_take_tree(thread, block->last, 1);
			for (uint32_t c = 0; c < columns; c++)
				if (!round || block->last[c] - begin[row + c] < least[row + c])
					least[row + c] = block->last[c] - begin[row + c];
			if (!row)
				perfroi_shake_hands(thread, PERFROI_VERB_PING);
		}
		block->process_cost = offset;
	}
}

PERFROI_DEFINITIONS_END

#endif
