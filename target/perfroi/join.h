/* A thread's life with a controller: finding one, joining it, and leaving. */
#ifndef PERFROI_JOIN_H
#define PERFROI_JOIN_H

#include "log.h"
#include "reading.h"

/* Before glibc 2.34 these are in libpthread, which only a program that has threads links. */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
#pragma weak pthread_key_create
#pragma weak pthread_key_delete
#pragma weak pthread_setspecific
#define PERFROI_HAS_THREADS (pthread_key_create != NULL)
#else
#define PERFROI_HAS_THREADS 1
#endif

enum { PERFROI_FIRST_BLOCK = 1 << 14, PERFROI_FIRST_BUCKETS = 64 };

PERFROI_DEFINITIONS_BEGIN

PERFROI_FUNCTION void perfroi_end_process(struct perfroi_thread *thread, uint32_t verb)
{
	thread->block->at_end = thread->block->costs;
	perfroi_take_tree(thread, thread->block->last, 1);
	perfroi_log_move(thread, perfroi_current(thread)->parent);
	perfroi_shake_hands(thread, verb);
}

/* Closes the current node without its end. The call counts, but not in the distribution. */
PERFROI_FUNCTION void perfroi_abandon(struct perfroi_thread *thread)
{
	struct perfroi_node *node = perfroi_current(thread);
	if (node->state == PERFROI_COUNTING && node->scope == PERFROI_PROCESS) {
		perfroi_end_process(thread, PERFROI_VERB_ABANDON);
	} else if (node->state == PERFROI_COUNTING) {
		perfroi_take_end(thread, node);
		perfroi_log_call(thread, node);
		if (perfroi_reserve(thread, 0)) {
			uint64_t *sums;
			node = perfroi_current(thread);
			if (!node->abandoned)
				node->abandoned = perfroi_allocate(
					thread->block, sizeof *sums * (thread->columns + 1));
			sums = PERFROI_AT(uint64_t, thread->block, node->abandoned);
			for (uint32_t c = 0; c < thread->columns; c++)
				sums[c] += thread->block->last[c];
			sums[thread->columns] += node->work;
			node->unclosed++;
		} else {
			perfroi_lose_current(thread, PERFROI_LOST_NO_MEMORY);
		}
	}
	node->state = PERFROI_CLOSED;
	thread->block->current = node->parent;
}

/* Between these two no handler runs, and a function that we call cannot join by marks of its own.
 */
PERFROI_INLINE uint64_t perfroi_begin_joining(void)
{
	uint64_t mask = perfroi_block_signals();
	perfroi_local.joining = 1;
	PERFROI_IN_ORDER();
	return mask;
}

PERFROI_INLINE void perfroi_end_joining(uint64_t mask)
{
	PERFROI_IN_ORDER();
	perfroi_local.joining = 0;
	perfroi_set_signals(mask);
}

/* If the thread ends inside a mark, it is for the controller to close its regions. */
PERFROI_FUNCTION void perfroi_say_goodbye(struct perfroi_thread *thread)
{
	while (thread->state != PERFROI_MARKING && thread->block->current != PERFROI_ROOT)
		perfroi_abandon(thread);
	perfroi_unmap_counters(thread);
	perfroi_return_loan(thread);
	/* Should the goodbye be lost, a later hello must not be sent back to this memory. */
	thread->block->thread = 0;
	if (perfroi_controller_lives(thread))
		perfroi_tell(PERFROI_GOODBYE, thread->welcome.client);
	perfroi_unmap(thread->block, thread->size);
	perfroi_unmap(thread->pulse, perfroi_copy.page_size);
	perfroi_unmap(thread, sizeof *thread);
}

/* This copy of the header lets go of the calling thread. The last one to do so says goodbye. */
PERFROI_FUNCTION void perfroi_leave(void *unused)
{
	struct perfroi_thread *thread;
	uint64_t mask;
	(void)unused;
	if (!perfroi_local.thread)
		return;
	mask = perfroi_begin_joining();
	thread = perfroi_local.thread;
	perfroi_local.thread = NULL;
	/* A fork's zeroes stay mapped, since other copies have yet to see them. */
	if (thread && thread->state == PERFROI_FORKED)
		perfroi_local.forked = 1;
	else if (thread && --thread->copies == 0)
		perfroi_say_goodbye(thread);
	perfroi_end_joining(mask);
}

PERFROI_FUNCTION int perfroi_map_block(struct perfroi_thread *thread)
{
	const struct perfroi_welcome *welcome = &thread->welcome;
	size_t size = perfroi_copy.page_size > PERFROI_FIRST_BLOCK ? perfroi_copy.page_size
								   : (size_t)PERFROI_FIRST_BLOCK;
	struct perfroi_block *block = (struct perfroi_block *)perfroi_map(
		perfroi_descriptor(thread, welcome->block), size, PERFROI_PROT_READ_WRITE);
	thread->pulse = (uint32_t *)perfroi_map(perfroi_descriptor(thread, welcome->pulse),
						perfroi_copy.page_size, PERFROI_PROT_READ);
	thread->block = block;
	thread->size = (uint32_t)size;
	if (!block || !thread->pulse)
		return 0;
	perfroi_populate(block, size);
	thread->columns = welcome->columns[PERFROI_THREAD];
	thread->tick_scale = welcome->tick_scale;
	thread->previous = block->current = block->root.successor = PERFROI_ROOT;
	block->used = sizeof *block;
	if (!perfroi_rehash(thread, PERFROI_FIRST_BUCKETS) || !perfroi_log_init(thread))
		return 0;
	thread->block->thread = (uintptr_t)thread;
	return 1;
}

/* Gives the calling thread's state, which another copy of the header may have made already. */
PERFROI_FUNCTION struct perfroi_thread *perfroi_join(uint32_t scope)
{
	struct perfroi_thread *thread, *known = NULL;
	long start = PERFROI_SYSCALL(mmap, 0, sizeof *thread, PERFROI_PROT_READ_WRITE,
				     PERFROI_MAP_ANONYMOUS, -1);
	if (start < 0)
		return NULL;
	thread = (struct perfroi_thread *)start;
	if (PERFROI_SYSCALL(madvise, thread, sizeof *thread, PERFROI_MADV_WIPEONFORK) == 0 &&
	    perfroi_borrow(thread, scope)) {
		int mapped;
		known = (struct perfroi_thread *)(uintptr_t)thread->welcome.known_at;
		mapped = !known && perfroi_map_block(thread);
		if (mapped && thread->welcome.loans[PERFROI_THREAD].granted)
			perfroi_map_counters(thread);
		perfroi_stow_loan(thread);
		if (mapped) {
			thread->state = PERFROI_READY;
			return thread;
		}
		perfroi_return_loan(thread);
		perfroi_unmap(thread->block, thread->size);
		perfroi_unmap(thread->pulse, perfroi_copy.page_size);
		if (known) {
			perfroi_forget_literals(known);
		} else {
			perfroi_tell(PERFROI_GOODBYE, thread->welcome.client);
			perfroi_put_off();
		}
	}
	perfroi_unmap(thread, sizeof *thread);
	return known;
}

/* Borrows what a joined thread lacks for regions of this scope. */
PERFROI_FUNCTION int perfroi_extend_loan(struct perfroi_thread *thread, uint32_t scope)
{
	if (!perfroi_borrow_again(thread, scope))
		return 0;
	if (!thread->lock && thread->welcome.loans[PERFROI_THREAD].granted)
		perfroi_map_counters(thread);
	perfroi_stow_loan(thread);
	return 1;
}

/* Gets this copy ready to look for a controller in `directory`. */
PERFROI_FUNCTION int perfroi_join_init(const char *directory)
{
	size_t length = strlen(directory);
	uint64_t limit[2] = { 0, 0 }, random[2];
	long highest;
	if (!length || length + sizeof PERFROI_SOCKET_NAME > sizeof perfroi_copy.address.path)
		return 0;
	perfroi_copy.address.family = 1;
	memcpy(perfroi_copy.address.path, directory, length);
	memcpy(perfroi_copy.address.path + length, PERFROI_SOCKET_NAME, sizeof PERFROI_SOCKET_NAME);
	perfroi_copy.page_size = getauxval(AT_PAGESZ);
	/* These bytes also seed the stack's canary, so only a mix of them leaves the process. */
	memcpy(random, (const void *)getauxval(AT_RANDOM), sizeof random);
	perfroi_copy.image = (uint64_t)((perfroi_wide)random[0] * random[1] >> 48);

	PERFROI_SYSCALL(prlimit64, 0, PERFROI_RLIMIT_NOFILE, 0, limit);
	perfroi_copy.room = (int)((limit[0] < 1 << 30 ? limit[0] : 1 << 30) / 4);
	perfroi_copy.first_descriptor = 3 * (perfroi_copy.room < 256 ? perfroi_copy.room : 256);
	/* Growing the table of descriptors takes milliseconds once there are threads. */
	highest = PERFROI_SYSCALL(fcntl, 2, PERFROI_F_DUPFD_CLOEXEC, perfroi_copy.first_descriptor);
	PERFROI_SYSCALL(close, highest);
	perfroi_copy.has_key =
		PERFROI_HAS_THREADS && pthread_key_create(&perfroi_copy.key, perfroi_leave) == 0;
	return 1;
}

/* At exit, or before this copy's code is unloaded. */
PERFROI_FUNCTION void perfroi_join_finish(void)
{
	perfroi_leave(NULL);
	if (__atomic_load_n(&perfroi_copy.missed, __ATOMIC_RELAXED))
		perfroi_tell(PERFROI_GOODBYE, 0);
	if (__atomic_exchange_n(&perfroi_copy.has_key, 0, __ATOMIC_RELAXED))
		pthread_key_delete(perfroi_copy.key);
}

PERFROI_DEFINITIONS_END

#endif
