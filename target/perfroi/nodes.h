/* Finds the node of a name in the thread's block, and makes room for it. */
#ifndef PERFROI_NODES_H
#define PERFROI_NODES_H

#include <string.h>

#include "markers.h"
#include "perfroi_filter.h"
#include "state.h"

/* In place of a length: a string literal, whose address stands for its text. */
#define PERFROI_LITERAL ((size_t)-2)

enum { PERFROI_BLOCK_STEP = 1 << 14 };

PERFROI_DEFINITIONS_BEGIN

/* Makes room for `more` bytes and for a mark after them. The block may move. */
PERFROI_FUNCTION int perfroi_reserve(struct perfroi_thread *thread, uint32_t more)
{
	uint32_t margin = perfroi_fold_room(thread->columns) + 8 * PERFROI_MAX_COLUMNS;
	uint64_t size = (uint64_t)thread->block->used + more + margin;
	if (size > thread->size) {
		uint64_t start = perfroi_now(thread), mask;
		long moved;
		size = ((size + size / 8) | (PERFROI_BLOCK_STEP - 1) |
			(perfroi_copy.page_size - 1)) +
		       1;
		if (size > thread->welcome.block_limit)
			return 0;
		/* A handler's mark looks at the block, so it must wait to learn where that is. */
		mask = perfroi_block_signals();
		moved = PERFROI_SYSCALL(mremap, thread->block, thread->size, size, 1);
		if (moved >= 0) {
			thread->block = (struct perfroi_block *)moved;
			thread->block->populated +=
				perfroi_populate((char *)moved + thread->size, size - thread->size);
			thread->size = (uint32_t)size;
		}
		perfroi_set_signals(mask);
		if (moved < 0)
			return 0;
		thread->block->costs.spent += perfroi_now(thread) - start;
	}
	thread->safe = thread->size - margin;
	return 1;
}

PERFROI_FUNCTION void perfroi_lose(struct perfroi_thread *thread, int loss, const char *name,
				   size_t length)
{
	struct perfroi_block *block = thread->block;
	if (loss != PERFROI_LOST_INTERRUPTING && loss != PERFROI_LOST_LOG)
		thread->loss = (uint32_t)loss;
	if (block->losses[loss]++ == 0)
		for (size_t i = 0; i + 1 < sizeof *block->lost_names && i < length && name[i]; i++)
			block->lost_names[loss][i] = name[i];
}

PERFROI_INLINE void perfroi_lose_current(struct perfroi_thread *thread, int loss)
{
	const struct perfroi_node *node = perfroi_current(thread);
	perfroi_lose(thread, loss, PERFROI_AT(const char, thread->block, node->name), node->length);
}

/* Short names are compared here, since a call would cost more. The last word may overlap. */
PERFROI_INLINE int perfroi_same_bytes(const char *one, const char *other, size_t length)
{
	uint64_t a, b, difference = 0;
	if (length < 8) {
		while (length--)
			difference |= (unsigned char)(one[length] ^ other[length]);
		return !difference;
	}
	for (size_t at = 0; at < length - 8; at += 8) {
		memcpy(&a, one + at, 8), memcpy(&b, other + at, 8);
		difference |= a ^ b;
	}
	memcpy(&a, one + length - 8, 8), memcpy(&b, other + length - 8, 8);
	return !(difference | (a ^ b));
}

PERFROI_INLINE int perfroi_is_named(const struct perfroi_thread *thread,
				    const struct perfroi_node *node, const char *name,
				    size_t length)
{
	const char *own = PERFROI_AT(const char, thread->block, node->name);
	if (length == PERFROI_LITERAL && __builtin_expect(node->literal == (uintptr_t)name, 1))
		return 1;
	if (length >= PERFROI_LITERAL)
		return strcmp(own, name) == 0;
	return node->length == length && perfroi_same_bytes(own, name, length);
}

/* The name's length. A literal may be on a page that the program has not yet used. */
PERFROI_INLINE size_t perfroi_measure_name(struct perfroi_thread *thread, const char *name,
					   size_t length)
{
	uintptr_t page = (uintptr_t)name & ~(perfroi_copy.page_size - 1);
	uintptr_t *known = &thread->name_pages[(page >> 12) % PERFROI_NAME_PAGES];
	if (length == PERFROI_LITERAL && *known != page) {
		*known = page;
		PERFROI_SYSCALL(madvise, page, 1, PERFROI_MADV_POPULATE_READ);
	}
	return length >= PERFROI_LITERAL ? strlen(name) : length;
}

PERFROI_INLINE uint32_t perfroi_hash(uint64_t seed, const char *name, size_t length)
{
	const uint64_t odd = 0x9e3779b97f4a7c15u;
	uint64_t hash = seed * odd + length, word = 0;
	for (size_t at = 0; at + 8 < length; at += 8) {
		memcpy(&word, name + at, 8);
		hash = (hash ^ word) * odd;
		hash ^= hash >> 32;
	}
	if (length >= 8)
		memcpy(&word, name + length - 8, 8);
	else
		while (length--)
			word = word << 8 | (unsigned char)name[length];
	hash = (hash ^ word) * odd;
	return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

PERFROI_INLINE uint32_t *perfroi_chain(const struct perfroi_thread *thread, uint32_t hash)
{
	return PERFROI_AT(uint32_t, thread->block, thread->table) + (hash & (thread->buckets - 1));
}

PERFROI_INLINE void perfroi_link(struct perfroi_thread *thread, uint32_t offset)
{
	struct perfroi_node *node = perfroi_node_at(thread, offset);
	node->same_hash = *perfroi_chain(thread, node->hash);
	*perfroi_chain(thread, node->hash) = offset;
}

PERFROI_FUNCTION int perfroi_rehash(struct perfroi_thread *thread, uint32_t buckets)
{
	if (!perfroi_reserve(thread, buckets * 4))
		return 0;
	thread->table = perfroi_allocate(thread->block, buckets * sizeof(uint32_t));
	thread->buckets = buckets;
	for (uint32_t at = thread->block->newest; at; at = perfroi_node_at(thread, at)->older)
		perfroi_link(thread, at);
	return 1;
}

/* A new child of the current node, or 0 past a limit. */
PERFROI_FUNCTION uint32_t perfroi_add_node(struct perfroi_thread *thread, const char *name,
					   size_t length, uint32_t scope, uint32_t base,
					   uint32_t hash)
{
	uint32_t size = (uint32_t)sizeof(struct perfroi_node) +
			(scope == PERFROI_BASE ? 0 : 8 * thread->welcome.columns[scope]);
	uint32_t depth = (base ? perfroi_node_at(thread, base) : perfroi_current(thread))->depth +
			 1,
		 offset;
	struct perfroi_block *block;
	struct perfroi_node *node;
	int loss = depth > PERFROI_MAX_DEPTH   ? PERFROI_LOST_TOO_DEEP
		   : length > PERFROI_MAX_NAME ? PERFROI_LOST_NAME_TOO_LONG
					       : PERFROI_LOST_NO_MEMORY;
	if (4 * thread->nodes == thread->buckets)
		perfroi_rehash(thread, 4 * thread->buckets);
	if (loss != PERFROI_LOST_NO_MEMORY ||
	    !perfroi_reserve(thread, size + (uint32_t)length + 8)) {
		perfroi_lose(thread, loss, name, length);
		return 0;
	}

	block = thread->block;
	offset = perfroi_allocate(block, size + length + 1);
	node = perfroi_node_at(thread, offset);
	memcpy((char *)node + size, name, length);
	node->name = offset + size;
	node->length = (uint32_t)length;
	node->parent = block->current;
	node->successor = PERFROI_ROOT;
	node->scope = scope;
	node->base = base;
	node->depth = depth;
	node->hash = hash;
	node->older = block->newest;
	/* The controller skips a process region's calls, since it sees every thread's. */
	if (length == 1 && *name == *PERFROI_CALIBRATION)
		node->to_skip = 0;
	else if (!perfroi_filter_admits(block->only, block->exclude, name, length))
		node->to_skip = UINT64_MAX;
	else if (scope == PERFROI_THREAD)
		node->to_skip = block->skip;
	/* Pairs with the controller's load of `newest`, from which it finds every node. */
	__atomic_store_n(&block->newest, offset, __ATOMIC_RELEASE);
	perfroi_link(thread, offset);
	thread->nodes++;
	return offset;
}

/* Finds or adds the current node's child of this name and base; 0 past a limit. */
PERFROI_FUNCTION uint32_t perfroi_find_node(struct perfroi_thread *thread, const char *name,
					    size_t length, uint32_t scope, uint32_t base)
{
	size_t size = perfroi_measure_name(thread, name, length);
	uint32_t parent = thread->block->current,
		 hash = perfroi_hash(parent + scope + ((uint64_t)base << 32), name, size);
	uint32_t at = *perfroi_chain(thread, hash);
	for (; at; at = perfroi_node_at(thread, at)->same_hash) {
		const struct perfroi_node *node = perfroi_node_at(thread, at);
		if (node->hash == hash && node->parent == parent && node->scope == scope &&
		    node->base == base && perfroi_is_named(thread, node, name, size))
			break;
	}
	if (!at)
		at = perfroi_add_node(thread, name, size, scope, base, hash);
	if (at && length == PERFROI_LITERAL)
		perfroi_node_at(thread, at)->literal = (uintptr_t)name;
	return at;
}

/* A library that is loaded where another was may have other literals at the same addresses. */
PERFROI_FUNCTION void perfroi_forget_literals(struct perfroi_thread *thread)
{
	for (uint32_t at = thread->block->newest; at; at = perfroi_node_at(thread, at)->older)
		perfroi_node_at(thread, at)->literal = 0;
	memset(thread->name_pages, 0, sizeof thread->name_pages);
}

PERFROI_DEFINITIONS_END

#endif
