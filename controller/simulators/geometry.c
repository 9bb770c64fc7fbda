#include "simulators/geometry.h"

#include <inttypes.h>
#include <string.h>

#include "base/size.h"

enum { MOST_BLOCKS = 1 << 24, MOST_WAYS = 4096, LEAST_LINE = 16, MOST_LINE = 4096 };

const char *const level_names[LEVELS] = { "l1i", "l1d", "l2", "llc", "tlb", "stlb" };

static const struct geometry defaults[LEVELS] = {
	[L1I] = { 64, 8 },    [L1D] = { 64, 8 }, [L2] = { 1024, 16 },
	[LLC] = { 8192, 16 }, [TLB] = { 16, 4 }, [STLB] = { 128, 12 },
};

static bool parse_block(const char *text, const char *what, uint64_t least, uint64_t most,
			uint64_t *size, struct error *error)
{
	return size_parse(text, what, size, error) &&
	       ((*size >= least && *size <= most && !(*size & (*size - 1))) ||
		fail(error, "%s: '%s' is not a power of two from %" PRIu64 " to %" PRIu64 " bytes",
		     what, text, least, most));
}

static bool parse_level(struct geometry *level, enum level which, const char *text,
			struct error *error)
{
	AUTO_FREE char *what = xasprintf("--%s", level_names[which]);
	CLEANUP(strings_finish) struct strings fields = { 0 };
	strings_split(&fields, text, ",:");
	bool cache = which < TLB;
	if (!fields.count || fields.count > 2u + cache)
		return fail(error, "%s takes %s, not '%s'", what,
			    cache ? "SIZE[,WAYS[,LINE]], such as 32K,8,64"
				  : "ENTRIES[,WAYS], such as 64,4",
			    text);
	if (!strcasecmp(fields.items[0], "none")) {
		level->sets = 0;
		return which == L2 || which == STLB ||
		       fail(error, "only --l2 and --stlb can be none");
	}
	uint64_t size;
	if (!size_parse(fields.items[0], what, &size, error) ||
	    (fields.count > 1 &&
	     !text_to_count(fields.items[1], what, 1, MOST_WAYS, &level->ways, error)) ||
	    (fields.count > 2 &&
	     !parse_block(fields.items[2], what, LEAST_LINE, MOST_LINE, &level->block, error)))
		return false;
	uint64_t unit = cache ? level->block : 1;
	level->sets = size / (level->ways * unit);
	if (!level->sets || size % (level->ways * unit))
		return fail(error,
			    "%s: %s does not make whole sets of %" PRIu64
			    " ways; give the ways too, as in %s",
			    what, fields.items[0], level->ways, cache ? "48K,12" : "96,6");
	return size / unit <= MOST_BLOCKS ||
	       fail(error, "%s: %s is more than %d %s", what, fields.items[0], MOST_BLOCKS,
		    cache ? "lines" : "entries");
}

bool geometry_parse(struct geometry levels[LEVELS], const char *const texts[LEVELS],
		    const char *page_size, struct error *error)
{
	uint64_t page = 4096;
	if (page_size &&
	    !parse_block(page_size, "--page-size", MOST_LINE, 1ull << 34, &page, error))
		return false;
	for (enum level i = 0; i < LEVELS; i++) {
		levels[i] = defaults[i];
		levels[i].block = i < TLB ? 64 : page;
		if (texts[i] && !parse_level(&levels[i], i, texts[i], error))
			return false;
	}
	for (enum level i = L2; i <= LLC; i++)
		if (levels[i].sets &&
		    (levels[i].block < levels[L1D].block || levels[i].block < levels[L1I].block))
			return fail(
				error,
				"--%s has shorter lines than a first-level cache; give it lines as long",
				level_names[i]);
	return true;
}

void geometry_describe(const struct geometry levels[LEVELS], struct properties *settings)
{
	for (enum level i = 0; i < LEVELS; i++) {
		const struct geometry *level = &levels[i];
		uint64_t blocks = level->sets * level->ways;
		if (blocks && i < TLB)
			properties_set(settings, level_names[i], "%" PRIu64 ",%" PRIu64 ",%" PRIu64,
				       blocks * level->block, level->ways, level->block);
		else if (blocks)
			properties_set(settings, level_names[i], "%" PRIu64 ",%" PRIu64, blocks,
				       level->ways);
	}
	if (levels[TLB].sets)
		properties_set(settings, "page_size", "%" PRIu64, levels[TLB].block);
}

void machine_add_event(struct result *result, enum machine_event event, const char *origin)
{
	static char *const names[MACHINE_EVENTS] = {
		"instructions",
		"L1-dcache-loads",
		"L1-dcache-stores",
		"L1-dcache-load-misses",
		"L1-dcache-store-misses",
		"L1-icache-load-misses",
		"LLC-loads",
		"LLC-stores",
		"LLC-load-misses",
		"LLC-store-misses",
		"L1-dTLB-load-misses",
		"L1-dTLB-store-misses",
		"dTLB-load-misses",
		"dTLB-store-misses",
	};
	bool generic = event != TLB_LOAD_MISSES && event != TLB_STORE_MISSES;
	result_add_event(result, &(struct quantity){ names[event], generic ? names[event] : NULL,
						     .mode = MODE_USER, .origin = (char *)origin });
}
