/* Reads lent groups of counters: through the kernel, or straight from the hardware. */
#ifndef PERFROI_GROUPS_H
#define PERFROI_GROUPS_H

#include "loan.h"

enum { PERFROI_TREE_RETRIES = 100000 };

/* An entry of a table that is jumped into. `hint 36` lets a guarded branch land there. */
#ifdef __ARM_FEATURE_BTI_DEFAULT
#define PERFROI_ARM64_ENTRY(step) "hint 36\n\t" step "\n\tb 2f\n\tnop\n\t"
#define PERFROI_ARM64_ENTRY_BITS "4"
#else
#define PERFROI_ARM64_ENTRY(step) step "\n\tb 2f\n\t"
#define PERFROI_ARM64_ENTRY_BITS "3"
#endif

/* Reads the register that the page's `index` names, and gives the page's `lock` from just before.
 * Index 0 names none, and gives a lock that the page does not have. */
PERFROI_INLINE uint32_t perfroi_read_register(const volatile struct perfroi_page *page,
					      uint64_t *count)
{
	uint32_t lock, index;
#if defined(__aarch64__)
	/* Each counter is a register of its own: PMEVCNTR0 to 30, PMCCNTR, PMICNTR; into x9. */
	register uint64_t x9 __asm__("x9");
	/* clang-format off */
	__asm__ volatile("ldp %w1, %w2, [%3, 8]\n\tadr x9, 1f\n\t"
			 "add x9, x9, %w2, uxtw " PERFROI_ARM64_ENTRY_BITS "\n\tbr x9\n1:\n\t"
			 PERFROI_ARM64_ENTRY("mvn %w1, %w1")
			 ".set .Lperfroi_counter, 0\n\t.rept 31\n\t"
			 PERFROI_ARM64_ENTRY(".inst 0xd53be809 + (.Lperfroi_counter << 5)")
			 ".set .Lperfroi_counter, .Lperfroi_counter + 1\n\t.endr\n\t"
			 PERFROI_ARM64_ENTRY(".inst 0xd53b9d09")
			 PERFROI_ARM64_ENTRY(".inst 0xd53b9409")
			 "2:"
			 : "=&r"(x9), "=&r"(lock), "=&r"(index)
			 : "r"(page)
			 : "memory");
	/* clang-format on */
	*count = x9;
#else
	uint64_t low = 0, high = 0;
	lock = page->lock;
	index = page->index;
	if (PERFROI_UNLIKELY(!index))
		lock = ~lock;
#if defined(__x86_64__)
	else
		__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
#endif
	*count = high << 32 | low;
#endif
	return lock;
}

/* False while the counter is not on the CPU. The kernel starts a register below zero, so that it
 * interrupts at the wrap, and the page's offset makes up the rest. */
PERFROI_INLINE int perfroi_read_directly(const volatile struct perfroi_page *page,
					 uint64_t unused_bits, uint64_t *value)
{
	do {
		uint32_t lock = perfroi_read_register(page, value);
		*value = (uint64_t)((int64_t)(*value << unused_bits) >> unused_bits) +
			 (uint64_t)page->offset;
		if (__builtin_expect(page->lock == lock, 1))
			return 1;
	} while (page->index);
	return 0;
}

/* Fills the direct counters' columns, less `since` unless that is NULL. False if one of them is not
 * on the CPU. */
PERFROI_INLINE int perfroi_take_direct(const struct perfroi_thread *thread, uint64_t *reading,
				       const uint64_t *since)
{
	const struct perfroi_direct *direct = thread->direct;
	const volatile struct perfroi_page *page = direct->page;
	if (!page)
		return 1;
	perfroi_wait_for_earlier();
	do {
		uint64_t column = direct->column, value;
		if (PERFROI_UNLIKELY(!perfroi_read_directly(page, direct->unused_bits, &value)))
			return 0;
		reading[column] = since ? value - since[column] : value;
	} while ((page = (++direct)->page) != NULL);
	return 1;
}

PERFROI_DEFINITIONS_BEGIN

PERFROI_FUNCTION void perfroi_read_usage(const struct perfroi_group *group, uint64_t populated,
					 uint64_t *values)
{
	uint64_t usage[18] = { 0 };
	if (group->columns[PERFROI_USAGE_TIME] != PERFROI_NO_COLUMN)
		values[PERFROI_USAGE_TIME] = perfroi_nanoseconds(PERFROI_CLOCK_THREAD);
	PERFROI_SYSCALL(getrusage, 1, usage);
	usage[8] -= populated;
	values[PERFROI_USAGE_FAULTS] = usage[8] + usage[9];
	values[PERFROI_USAGE_MINOR_FAULTS] = usage[8];
	values[PERFROI_USAGE_MAJOR_FAULTS] = usage[9];
	values[PERFROI_USAGE_SWITCHES] = usage[16] + usage[17];
}

/* Reads one group into `thread->read`. A failure is recorded, so that its counts are null. */
PERFROI_FUNCTION int perfroi_read_group(struct perfroi_thread *thread, uint32_t scope,
					uint32_t index)
{
	const struct perfroi_group *group = &thread->welcome.loans[scope].groups[index];
	long size = 0;
	int tries = PERFROI_TREE_RETRIES;
	if (group->method == PERFROI_BY_USAGE) {
		perfroi_read_usage(group, thread->block->populated, thread->read.values);
		return 1;
	}
	if (!perfroi_has_counter(thread, group->descriptor, group->id) &&
	    !perfroi_renew_loan(thread, scope))
		tries = 0;
	/* A tree's group fails for a moment while a child is made or ends. */
	while (tries-- &&
	       (size = PERFROI_SYSCALL(read, perfroi_descriptor(thread, group->descriptor),
				       &thread->read, sizeof thread->read)) == -ECHILD)
		PERFROI_SYSCALL(sched_yield, 0);
	if (size <= 0)
		thread->block->unread[scope] |= 1u << index;
	return size > 0;
}

/* Adds up the groups that are not read directly, in `thread->sums`. Hardware groups come last in
 * a loan, and are read nearest to the region. */
PERFROI_FUNCTION void perfroi_read_groups(struct perfroi_thread *thread, uint32_t scope, int at_end)
{
	const struct perfroi_loan *loan = &thread->welcome.loans[scope];
	memset(thread->sums, 0, thread->welcome.columns[scope] * sizeof *thread->sums);
	for (uint32_t i = 0; i < loan->count; i++) {
		uint32_t index = at_end ? loan->count - 1 - i : i;
		if ((loan->groups[index].method != PERFROI_BY_DIRECT || !thread->direct_count) &&
		    perfroi_read_group(thread, scope, index))
			perfroi_group_add(&loan->groups[index], &thread->read, thread->sums);
	}
}

/* As perfroi_take_direct, through the kernel. */
PERFROI_FUNCTION void perfroi_read_direct_group(struct perfroi_thread *thread, uint64_t *reading,
						const uint64_t *since)
{
	int whole = perfroi_read_group(thread, PERFROI_THREAD, thread->direct_group);
	for (uint32_t i = 0; i < thread->direct_count; i++) {
		uint64_t column = thread->direct[i].column;
		reading[column] = whole ? thread->read.values[i] - (since ? since[column] : 0) : 0;
	}
}

PERFROI_FUNCTION const volatile struct perfroi_page *
perfroi_map_pages(const struct perfroi_thread *thread, uint32_t place, size_t pages)
{
	return (struct perfroi_page *)perfroi_map(perfroi_descriptor(thread, place),
						  pages * perfroi_copy.page_size,
						  PERFROI_PROT_READ);
}

PERFROI_FUNCTION void perfroi_unmap_direct(struct perfroi_thread *thread)
{
	while (thread->direct_count) {
		struct perfroi_direct *direct = &thread->direct[--thread->direct_count];
		perfroi_unmap(direct->page, perfroi_copy.page_size);
		direct->page = NULL;
	}
}

/* Maps a group's counters, and keeps them if that is quicker: a hypervisor may trap each read. */
PERFROI_FUNCTION void perfroi_map_direct(struct perfroi_thread *thread, uint32_t index)
{
	const struct perfroi_group *group = &thread->welcome.loans[PERFROI_THREAD].groups[index];
	uint64_t least[2] = { UINT64_MAX, UINT64_MAX };
	int readable = 1;
	thread->direct_group = index;
	for (uint32_t i = 0; readable && i < group->count; i++) {
		struct perfroi_direct *direct = &thread->direct[thread->direct_count++];
		direct->column = group->columns[i];
		direct->page = perfroi_map_pages(thread, group->descriptor + i, 1);
		readable = direct->page && direct->page->capabilities & PERFROI_CAN_READ_DIRECTLY &&
			   direct->page->index;
		direct->unused_bits = readable ? (64u - direct->page->width) % 64 : 0;
	}
	for (int round = 0; readable && round < 6; round++) {
		uint64_t start = perfroi_now(thread), took;
		if (round % 2 == 0 || !perfroi_take_direct(thread, thread->sums, NULL))
			perfroi_read_direct_group(thread, thread->sums, NULL);
		took = perfroi_now(thread) - start;
		if (took < least[round % 2])
			least[round % 2] = took;
	}
	if (least[1] >= least[0])
		perfroi_unmap_direct(thread);
}

PERFROI_DEFINITIONS_END

#endif
