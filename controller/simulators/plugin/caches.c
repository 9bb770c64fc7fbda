/* Each thread's caches and TLBs: set-associative, least recently used, filled on every miss. */
#include <stdlib.h>

#include "simulators/plugin/plugin.h"

struct cache {
	uint64_t *tags; /* each set from most to least recent; a block's number plus 1 */
	uint64_t sets, ways;
	unsigned shift;
	bool masked; /* `sets` is a power of two */
};

struct caches {
	uint64_t *counts;
	/* QEMU cuts a wide access into pieces: these make an instruction's loads count as one, with
	 * at most one miss at each level, and its stores likewise. */
	uint64_t last_access;
	unsigned counted;
	struct cache levels[LEVELS];
};

static __thread struct caches *own __attribute__((tls_model("initial-exec")));

struct caches *caches_create(uint64_t *counts)
{
	struct caches *caches = calloc(1, sizeof *caches);
	for (size_t i = 0; i < LEVELS; i++) {
		const struct geometry *level = &plugin.setup->levels[i];
		uint64_t *tags = calloc(level->sets * level->ways + 1, sizeof *tags);
		if (!caches || !tags)
			plugin_die("allocate its caches");
		caches->levels[i] = (struct cache){ tags, level->sets, level->ways,
						    __builtin_ctzll(level->block),
						    !(level->sets & (level->sets - 1)) };
	}
	caches->counts = counts;
	return own = caches;
}

void caches_destroy(struct caches *caches)
{
	for (size_t i = 0; caches && i < LEVELS; i++)
		free(caches->levels[i].tags);
	free(caches);
	own = NULL;
}

void caches_count_into(struct caches *caches, uint64_t *counts)
{
	caches->counts = counts;
}

static inline uint64_t *set_of(const struct cache *cache, uint64_t block)
{
	uint64_t set = __builtin_expect(cache->masked, 1) ? block & (cache->sets - 1)
							  : block % cache->sets;
	return &cache->tags[set * cache->ways];
}

/* Then a look-up would change nothing. */
static inline bool is_most_recent(const struct cache *cache, uint64_t block)
{
	return *set_of(cache, block) == block + 1;
}

/* Puts the tag first, and pushes the others back as far as where it was. */
static inline __attribute__((always_inline)) bool was_absent(uint64_t *set, uint64_t ways,
							     uint64_t tag)
{
	uint64_t moving = tag;
#pragma GCC unroll 16
	for (uint64_t way = 0; way < ways; way++) {
		uint64_t found = set[way];
		set[way] = moving;
		if (found == tag)
			return false;
		moving = found;
	}
	return true;
}

/* The level's usual number of ways gets a loop of its own, which the compiler unrolls. */
static inline __attribute__((always_inline)) bool misses(const struct cache *levels,
							 enum level level, uint64_t address)
{
	const struct cache *cache = &levels[level];
	const uint64_t usual = level == TLB ? 4 : level == STLB ? 12 : level < L2 ? 8 : 16;
	uint64_t block = address >> cache->shift;
	if (__builtin_expect(cache->ways == usual && cache->sets, 1))
		return was_absent(set_of(cache, block), usual, block + 1);
	return !cache->sets || was_absent(set_of(cache, block), cache->ways, block + 1);
}

static void count_once(struct caches *caches, unsigned event)
{
	caches->counts[event] += !(caches->counted >> event & 1);
	caches->counted |= 1u << event;
}

static inline __attribute__((always_inline)) void touch(struct caches *caches, uint64_t address,
							bool store)
{
	const struct cache *levels = caches->levels;
	if (misses(levels, TLB, address)) {
		count_once(caches, TLB_LOAD_MISSES + store);
		if (misses(levels, STLB, address))
			count_once(caches, STLB_LOAD_MISSES + store);
	}
	if (!misses(levels, L1D, address))
		return;
	count_once(caches, L1D_LOAD_MISSES + store);
	if (!misses(levels, L2, address))
		return;
	count_once(caches, LLC_LOADS + store);
	if (misses(levels, LLC, address))
		count_once(caches, LLC_LOAD_MISSES + store);
}

__attribute__((noinline)) static void look_up(struct caches *caches, uint64_t first, uint64_t last,
					      bool store)
{
	for (;; first = last) {
		touch(caches, first, store);
		if (!((first ^ last) >> caches->levels[L1D].shift))
			return;
	}
}

/* For each of QEMU's words for an access, its size times two, plus 1 for a store; 0 until asked. */
static uint8_t shapes[1 << 18];

static inline void access_memory(unsigned shape, uint64_t address, uintptr_t instruction)
{
	struct caches *caches = own;
	const struct cache *l1 = &caches->levels[L1D], *tlb = &caches->levels[TLB];
	bool store = shape & 1;
	uint64_t first = untagged(address), last = first + shape / 2 - 1;
	if (caches->last_access != instruction + store) {
		caches->last_access = instruction + store;
		caches->counts[LOADS + store]++;
		caches->counted = 0;
	}
	if ((first ^ last) >> l1->shift || !is_most_recent(l1, first >> l1->shift) ||
	    !is_most_recent(tlb, first >> tlb->shift))
		look_up(caches, first, last, store);
}

__attribute__((noinline, cold)) static void on_new_shape(uint32_t word, uint64_t address,
							 uintptr_t instruction)
{
	unsigned shape = 2u << qemu_plugin_mem_size_shift(word) | qemu_plugin_mem_is_store(word);
	if (word < sizeof shapes)
		__atomic_store_n(&shapes[word], shape, __ATOMIC_RELAXED);
	current_core();
	access_memory(shape, address, instruction);
}

static void on_access(unsigned cpu, uint32_t word, uint64_t address, void *instruction)
{
	(void)cpu;
	unsigned shape =
		word < sizeof shapes ? __atomic_load_n(&shapes[word], __ATOMIC_RELAXED) : 0;
	if (__builtin_expect(shape && own, 1))
		access_memory(shape, address, (uintptr_t)instruction);
	else
		on_new_shape(word, address, (uintptr_t)instruction);
}

void caches_instrument_accesses(struct qemu_instruction *instruction)
{
	qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_NO_REGISTERS,
					 QEMU_READS_AND_WRITES,
					 (void *)(2 * qemu_plugin_insn_vaddr(instruction)));
}

/* A run fits in one word: its first line, how many more it has, and its instructions. A block has
 * at most 512 instructions of 15 bytes, and a line at least 16 bytes. */
enum { RUN_BITS = 10, RUN_MASK = (1 << RUN_BITS) - 1 };

__attribute__((noinline)) static void fetch(uint64_t run)
{
	struct caches *caches = current_core()->caches;
	const struct cache *levels = caches->levels;
	uint64_t line = run >> 2 * RUN_BITS, last = line + (run >> RUN_BITS & RUN_MASK);
	caches->counts[INSTRUCTIONS] += run & RUN_MASK;
	caches->last_access = 0;
	for (; line <= last; line++) {
		uint64_t address = line << levels[L1I].shift;
		if (!misses(levels, L1I, address))
			continue;
		caches->counts[L1I_MISSES]++;
		if (misses(levels, L2, address))
			misses(levels, LLC, address);
	}
}

static void on_run(unsigned cpu, void *data)
{
	(void)cpu;
	struct caches *caches = own;
	uint64_t run = (uintptr_t)data, line = run >> 2 * RUN_BITS,
		 more = run >> RUN_BITS & RUN_MASK;
	if (!caches || more > 1 || !is_most_recent(&caches->levels[L1I], line) ||
	    !is_most_recent(&caches->levels[L1I], line + more)) {
		fetch(run);
		return;
	}
	caches->counts[INSTRUCTIONS] += run & RUN_MASK;
	caches->last_access = 0;
}

void caches_instrument_run(struct qemu_instruction *first, uint64_t bytes, uint64_t count)
{
	uint64_t address = qemu_plugin_insn_vaddr(first), size = plugin.setup->levels[L1I].block;
	uint64_t line = address / size, more = (address + (bytes ?: 1) - 1) / size - line;
	qemu_plugin_register_vcpu_insn_exec_cb(
		first, on_run, QEMU_NO_REGISTERS,
		(void *)(line << 2 * RUN_BITS | more << RUN_BITS | count));
}
