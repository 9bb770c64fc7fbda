/* mcycle and minstret for each region of a bare-metal RISC-V program in machine mode. */
#ifndef PERFROI_MARKER_COUNTERS_H
#define PERFROI_MARKER_COUNTERS_H

#include "marker_text.h"

#if !defined(__riscv) || __riscv_xlen != 64
#error "PERFROI_COUNT reads the counters of riscv64"
#endif

#ifndef PERFROI_COUNT_REGIONS
#define PERFROI_COUNT_REGIONS 64
#endif

/* `csrr`, spelled so that it assembles without Zicsr in -march. Numbers are signed 12-bit. */
#define PERFROI_READ_CSR(number, value)                                                            \
	__asm__ __volatile__(".insn i 0x73, 2, %0, zero, %1"                                       \
			     : "=r"(value)                                                         \
			     : "n"((number) - 0x1000)                                              \
			     : "memory")
enum { PERFROI_MCYCLE = 0xb00, PERFROI_MINSTRET = 0xb02 };

/* While a region is open, its sums lack the readings at its end. */
struct perfroi_counted {
	struct perfroi_counted *parent;
	uint64_t calls, cycles, instructions, work;
	size_t length;
	char name[PERFROI_MARKER_NAME];
};

struct perfroi_counters {
	struct perfroi_counted regions[PERFROI_COUNT_REGIONS], spare, *open;
	unsigned used, lost_depth;
	uint64_t lost, strays, crossed;
};

static inline int perfroi_counted_is(const struct perfroi_counted *region, const char *name,
				     size_t length)
{
	size_t at = 0;
	while (at < length && region->name[at] == name[at])
		at++;
	return at == length && length == region->length;
}

PERFROI_DEFINITIONS_BEGIN

PERFROI_DATA struct perfroi_counters perfroi_counters;

PERFROI_FUNCTION struct perfroi_counted *perfroi_counters_open(const char *name, size_t length)
{
	struct perfroi_counters *all = &perfroi_counters;
	struct perfroi_counted *region = all->regions, *unused = all->regions + all->used;
	length = perfroi_marker_length(name, length);
	while (region < unused &&
	       (region->parent != all->open || !perfroi_counted_is(region, name, length)))
		region++;
	if (all->lost_depth || region == all->regions + PERFROI_COUNT_REGIONS) {
		all->lost++, all->lost_depth++;
		return &all->spare;
	}
	if (region == unused) {
		all->used++;
		region->parent = all->open;
		region->length = length;
		while (length--) /* volatile, or the compiler may call memcpy */
			((volatile char *)region->name)[length] = name[length];
	}
	region->calls++;
	return all->open = region;
}

/* Closes the regions inside the named one too. */
PERFROI_FUNCTION void perfroi_counters_close(const char *name, size_t length, uint64_t cycles,
					     uint64_t instructions)
{
	struct perfroi_counters *all = &perfroi_counters;
	struct perfroi_counted *named = all->open;
	if (all->lost_depth) {
		all->lost_depth--;
		return;
	}
	length = perfroi_marker_length(name, length);
	while (named && !perfroi_counted_is(named, name, length))
		named = named->parent;
	all->strays += !named;
	for (; named && all->open != named->parent; all->open = all->open->parent) {
		all->crossed += all->open != named;
		all->open->cycles += cycles;
		all->open->instructions += instructions;
	}
}

PERFROI_DEFINITIONS_END

PERFROI_INLINE void perfroi_counters_begin(const char *name, size_t length)
{
	struct perfroi_counted *region = perfroi_counters_open(name, length);
	uint64_t now;
	PERFROI_READ_CSR(PERFROI_MCYCLE, now);
	region->cycles -= now;
	PERFROI_READ_CSR(PERFROI_MINSTRET, now);
	region->instructions -= now;
}

PERFROI_INLINE void perfroi_counters_end(const char *name, size_t length)
{
	uint64_t cycles, instructions;
	PERFROI_READ_CSR(PERFROI_MINSTRET, instructions);
	PERFROI_READ_CSR(PERFROI_MCYCLE, cycles);
	perfroi_counters_close(name, length, cycles, instructions);
}

PERFROI_INLINE void perfroi_counters_work(uint64_t units)
{
	if (perfroi_counters.open && !perfroi_counters.lost_depth)
		perfroi_counters.open->work += units;
}

static inline void perfroi_print_text(void (*put)(char), const char *text)
{
	while (*text)
		put(*text++);
}

static inline void perfroi_print_field(void (*put)(char), const char *label, uint64_t number)
{
	struct perfroi_line line;
	perfroi_line_start(&line, label);
	perfroi_line_number(&line, number);
	perfroi_print_text(put, line.text);
}

static inline void perfroi_print_path(void (*put)(char), const struct perfroi_counted *region)
{
	const struct perfroi_counted *printed = 0, *next;
	struct perfroi_line line;
	for (; printed != region; printed = next) {
		for (next = region; next->parent != printed;)
			next = next->parent;
		perfroi_line_start(&line, printed ? "/" : " path=");
		perfroi_line_name(&line, next->name, next->length, '/');
		perfroi_print_text(put, line.text);
	}
	put('\n');
}

static inline void perfroi_print_mistake(void (*put)(char), const char *label, uint64_t count)
{
	if (count) {
		perfroi_print_field(put, label, count);
		put('\n');
	}
}

/* Ends the regions that are still open, and prints a line for each path, for `perfroi import`. */
static inline void perfroi_print(void (*put)(char))
{
	struct perfroi_counters *all = &perfroi_counters;
	const struct perfroi_counted *region = all->regions;
	for (all->lost_depth = 0; all->open; all->crossed++)
		perfroi_counters_end(all->open->name, all->open->length);
	for (; region < all->regions + all->used; region++) {
		perfroi_print_field(put, "perfroi-region: calls=", region->calls);
		perfroi_print_field(put, " cycles=", region->cycles);
		perfroi_print_field(put, " instructions=", region->instructions);
		perfroi_print_field(put, " work=", region->work);
		perfroi_print_path(put, region);
	}
	perfroi_print_mistake(put, "perfroi: calls past PERFROI_COUNT_REGIONS paths: ", all->lost);
	perfroi_print_mistake(put, "perfroi: ends without a begin: ", all->strays);
	perfroi_print_mistake(put, "perfroi: begins without an end: ", all->crossed);
}

#endif
