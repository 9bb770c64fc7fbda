#include "events/generic.h"

#include <stdlib.h>
#include <string.h>

#include "events/modifiers.h"
#include "events/source.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define WALL_CLOCK UINT32_MAX

static const struct {
	struct generic generic;
	const char *description;
} plain_events[] = {
	{ { "task-clock", SOFTWARE(TASK_CLOCK) }, "time on a CPU" },
	{ { "cpu-clock", SOFTWARE(CPU_CLOCK) }, "time on a CPU, by that CPU's timer" },
	{ { "page-faults", SOFTWARE(PAGE_FAULTS) }, "page faults of any kind" },
	{ { "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) }, "page faults served from memory" },
	{ { "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) }, "page faults that waited for storage" },
	{ { "context-switches", SOFTWARE(CONTEXT_SWITCHES) }, "times that a thread left its CPU" },
	{ { "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) }, "moves to another CPU" },
	{ { "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) }, "unaligned accesses that trapped" },
	{ { "emulation-faults", SOFTWARE(EMULATION_FAULTS) }, "instructions the kernel emulated" },
	{ { "cgroup-switches", PERF_TYPE_SOFTWARE, 11 }, "context switches to another cgroup" },
	{ { "dummy", SOFTWARE(DUMMY) }, "counts nothing" },
	{ { "duration_time", WALL_CLOCK }, "wall-clock time" },
	{ { "cycles", HARDWARE(CPU_CYCLES) }, "core clock cycles" },
	{ { "instructions", HARDWARE(INSTRUCTIONS) }, "retired instructions" },
	{ { "cache-references", HARDWARE(CACHE_REFERENCES) },
	  "accesses, to a cache the CPU picks" },
	{ { "cache-misses", HARDWARE(CACHE_MISSES) }, "misses, in the same cache" },
	{ { "branches", HARDWARE(BRANCH_INSTRUCTIONS) }, "retired branches" },
	{ { "branch-misses", HARDWARE(BRANCH_MISSES) }, "mispredicted branches" },
	{ { "bus-cycles", HARDWARE(BUS_CYCLES) }, "cycles of the bus clock" },
	{ { "ref-cycles", HARDWARE(REF_CPU_CYCLES) }, "cycles at the nominal frequency" },
	{ { "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	  "cycles with no issue" },
	{ { "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	  "cycles with no retiring" },
};

struct alias {
	const char *alias, *name;
};

/* The PAPI presets that differ from CPU to CPU are in data/cpus.events. */
static const struct alias aliases[] = {
	{ "faults", "page-faults" },
	{ "cs", "context-switches" },
	{ "migrations", "cpu-migrations" },
	{ "cpu-cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend" },
	{ "idle-cycles-backend", "stalled-cycles-backend" },
	{ "PAPI_TOT_CYC", "cycles" },
	{ "PAPI_TOT_INS", "instructions" },
	{ "PAPI_REF_CYC", "ref-cycles" },
	{ "PAPI_BR_INS", "branches" },
};

/* Vendors' names for the same counts: they are encoded elsewhere, but IPC and the like apply. */
static const struct alias synonyms[] = {
	{ "cpu_cycles", "cycles" },
	{ "cpu_clk_unhalted.thread", "cycles" },
	{ "cpu_clk_unhalted.thread_p", "cycles" },
	{ "unhalted_core_cycles", "cycles" },
	{ "ls_not_halted_cyc", "cycles" },
	{ "cycles_not_in_halt", "cycles" },
	{ "inst_retired", "instructions" },
	{ "inst_retired.any", "instructions" },
	{ "inst_retired.any_p", "instructions" },
	{ "instructions_retired", "instructions" },
	{ "ex_ret_instr", "instructions" },
	{ "retired_instructions", "instructions" },
	{ "br_inst_retired.all_branches", "branches" },
	{ "br_misp_retired.all_branches", "branch-misses" },
};

/* A cache event is CACHE[-OPERATION][-RESULT]; each list is in the kernel's order. */
enum { SPELLINGS = 5, CACHES = 7, OPERATIONS = 3, RESULTS = 2 };
typedef const char *const spellings[SPELLINGS];
static spellings caches[CACHES] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[OPERATIONS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings outcomes[RESULTS] = { { "refs", "reference", "ops", "access" },
				       { "misses", "miss" } };

/* Steps over the word, and its dash, if one of `words` is next. Gives its index, or -1. */
static int take_word(const char **text, spellings *words, int count)
{
	for (int i = 0; i < count * SPELLINGS; i++) {
		const char *word = words[i / SPELLINGS][i % SPELLINGS];
		size_t length = word ? strlen(word) : 0;
		if (!word || strncasecmp(*text, word, length) != 0)
			continue;
		const char *end = *text + length;
		if (!*end || (*end == '-' && end[1])) {
			*text = end + !!*end;
			return i / SPELLINGS;
		}
	}
	return -1;
}

/* NULL for what no CPU does, such as a store to the instruction cache. */
static const char *cache_name(int cache, int operation, bool miss)
{
	static char names[CACHES][OPERATIONS][RESULTS][32];
	bool only_loads = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;
	if ((only_loads && operation != PERF_COUNT_HW_CACHE_OP_READ) ||
	    (cache == PERF_COUNT_HW_CACHE_L1I && operation == PERF_COUNT_HW_CACHE_OP_WRITE))
		return NULL;
	char *name = names[cache][operation][miss];
	snprintf(name, sizeof names[0][0][0], "%s-%s%s", caches[cache][0],
		 operations[operation][!miss], miss ? "-misses" : "");
	return name;
}

static bool find_cache(struct generic *generic, const char *name)
{
	int cache = take_word(&name, caches, CACHES);
	if (cache < 0)
		return false;
	int operation = take_word(&name, operations, OPERATIONS);
	bool miss = take_word(&name, outcomes, RESULTS) == PERF_COUNT_HW_CACHE_RESULT_MISS;
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	*generic = (struct generic){ cache_name(cache, operation, miss), PERF_TYPE_HW_CACHE,
				     (uint64_t)(cache | operation << 8 | miss << 16) };
	return !*name && generic->name;
}

bool generic_find(struct generic *generic, const char *name)
{
	for (size_t i = 0; i < LENGTH(aliases); i++)
		if (!strcasecmp(name, aliases[i].alias))
			name = aliases[i].name;
	for (size_t i = 0; i < LENGTH(plain_events); i++)
		if (!strcasecmp(name, plain_events[i].generic.name)) {
			*generic = plain_events[i].generic;
			return true;
		}
	return find_cache(generic, name);
}

bool generic_of_code(struct generic *generic, uint32_t type, uint64_t config)
{
	for (size_t i = 0; i < LENGTH(plain_events); i++) {
		*generic = plain_events[i].generic;
		if (generic->type == type && generic->config == config)
			return true;
	}
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, outcome = config >> 16;
	if (type != PERF_TYPE_HW_CACHE || cache >= CACHES || operation >= OPERATIONS ||
	    outcome >= RESULTS)
		return false;
	*generic = (struct generic){ cache_name(cache, operation, outcome), type, config };
	return generic->name;
}

const char *event_meaning(const char *name)
{
	struct generic generic;
	AUTO_FREE char *bare = xstrndup(name, modifiers_start(name));
	AUTO_FREE char *dotted = text_replace(bare, ":", ".");
	for (size_t i = 0; i < LENGTH(synonyms); i++)
		if (!strcasecmp(dotted, synonyms[i].alias))
			return synonyms[i].name;
	return generic_find(&generic, bare) ? generic.name : NULL;
}

bool generic_is_hardware(const struct generic *generic)
{
	return generic->type == PERF_TYPE_HARDWARE || generic->type == PERF_TYPE_HW_CACHE;
}

void generic_add_encoding(const struct generic *generic, const struct pmu *core,
			  struct counted_event *event)
{
	uint64_t which_core = pmu_cores().count > 1 ? (uint64_t)core->type << 32 : 0;
	*pmu_add_encoding(core, event) = (struct perf_event_attr){
		.type = generic->type,
		.config = generic->config | which_core,
	};
}

void generic_encode(const struct generic *generic, struct counted_event *event)
{
	struct pmus cores = generic_is_hardware(generic) ? pmu_cores() : (struct pmus){ 0 };
	event->quantity.meaning = xstrdup(generic->name);
	event->kind = generic->type == WALL_CLOCK    ? EVENT_DURATION
		      : generic_is_hardware(generic) ? EVENT_CORE
						     : EVENT_SOFTWARE;
	if (event->kind != EVENT_CORE && generic->config <= PERF_COUNT_SW_TASK_CLOCK)
		event->quantity.unit = xstrdup("ns");
	EACH(core, cores)
		generic_add_encoding(generic, core, event);
	if (!cores.count && event->kind != EVENT_DURATION)
		APPEND(event->encodings)->attr =
			(struct perf_event_attr){ .type = generic->type,
						  .config = generic->config };
}

static enum lookup resolve(struct counted_event *event, const char *name, struct error *error)
{
	(void)error;
	struct generic generic;
	if (!generic_find(&generic, name))
		return LOOKUP_UNKNOWN;
	generic_encode(&generic, event);
	return LOOKUP_FOUND;
}

static void list(struct catalog *catalog)
{
	for (size_t i = 0; i < LENGTH(plain_events); i++)
		catalog_add(catalog,
			    generic_is_hardware(&plain_events[i].generic) ? "hardware" : "software",
			    xstrdup(plain_events[i].generic.name), plain_events[i].description);
	for (int i = 0; i < CACHES * OPERATIONS * RESULTS; i++) {
		const char *name =
			cache_name(i / RESULTS / OPERATIONS, i / RESULTS % OPERATIONS, i % RESULTS);
		if (name)
			catalog_add(catalog, "cache", xstrdup(name), NULL);
	}
	for (size_t i = 0; i < LENGTH(aliases); i++)
		catalog_add(catalog, "alias", xstrdup(aliases[i].alias), aliases[i].name);
}

const struct source generic_source = { resolve, list };
