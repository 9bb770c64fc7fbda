#include "analysis/correlation_suite.h"

#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "results/deduct.h"
#include "results/files.h"

struct member {
	struct suite *suite;
	char *name;
	bool in_directory;
};

/* The files of both sides, and whose each is. */
struct listing {
	struct strings paths, *skipped;
	ARRAY(struct member) members;
	bool directories;
};

static void listing_finish(struct listing *listing)
{
	EACH(member, listing->members)
		free(member->name);
	free(listing->members.items);
	strings_finish(&listing->paths);
}

/* "spec/mcf.json" and "spec/mcf/perfroi.json" are both "spec/mcf". */
static char *benchmark_name(const char *relative)
{
	static const char *const suffixes[] = { "/perfroi.json", ".json" };
	size_t length = strlen(relative);
	for (size_t i = 0; i < LENGTH(suffixes); i++) {
		size_t cut = strlen(suffixes[i]);
		if (length > cut && !strcasecmp(relative + length - cut, suffixes[i]))
			return xstrndup(relative, length - cut);
	}
	return xstrdup(relative);
}

/* Tells a damaged result from another kind of file, such as gem5's config.json. */
static bool is_foreign(const char *path)
{
	char head[256] = "";
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	return file && fread(head, 1, sizeof head - 1, file) && !strstr(head, "\"perfroi\"");
}

static bool add_file(struct result *result, size_t index, void *context, struct error *error)
{
	(void)error;
	struct listing *listing = context;
	const struct member *member = &listing->members.items[index];
	if (result)
		*APPEND(member->suite->benchmarks) =
			(struct benchmark){ xstrdup(listing->directories ? member->name : ""),
					    TAKE(*result, (struct result){ 0 }) };
	else if (member->in_directory && is_foreign(listing->paths.items[index]))
		strings_add(listing->skipped, listing->paths.items[index]);
	else
		return false;
	return true;
}

static int order_entries(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void fts_close_at(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

static bool list_files(struct listing *listing, struct suite *suite, const char *path,
		       struct error *error)
{
	suite->name = xstrdup(path);
	CLEANUP(fts_close_at)
	FTS *walk = fts_open((char *[]){ suite->name, NULL }, FTS_LOGICAL, order_entries);
	if (!walk)
		return fail(error, "cannot read '%s': %m", path);
	size_t root = strlen(path);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		bool top = entry->fts_level == FTS_ROOTLEVEL;
		const char *relative = top ? basename(path) : entry->fts_path + root;
		relative += strspn(relative, "/");
		if (entry->fts_info == FTS_DNR)
			return fail(error, "cannot read %s: %s", entry->fts_path,
				    strerror(entry->fts_errno));
		if (!top && *entry->fts_name == '.') {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP) {
			listing->directories = suite->is_directory = true;
		} else if (top || !fnmatch("*.json", entry->fts_name, FNM_CASEFOLD)) {
			strings_add(&listing->paths, entry->fts_path);
			*APPEND(listing->members) =
				(struct member){ suite, benchmark_name(relative), !top };
		}
	}
	return true;
}

bool suites_read(struct suite suites[SIDES], char *const paths[SIDES], struct strings *skipped,
		 struct error *error)
{
	CLEANUP(listing_finish) struct listing listing = { .skipped = skipped };
	if (!list_files(&listing, &suites[SIDE_A], paths[SIDE_A], error) ||
	    !list_files(&listing, &suites[SIDE_B], paths[SIDE_B], error) ||
	    !results_read(&listing.paths, add_file, &listing, error))
		return false;
	for (enum side side = SIDE_A; side < SIDES; side++)
		if (!suites[side].benchmarks.count)
			return fail(error,
				    "%s holds no results (*.json); 'perfroi import' makes one of a "
				    "simulator's output",
				    paths[side]);
	for (enum side side = SIDE_A; side < SIDES; side++)
		EACH(benchmark, suites[side].benchmarks)
			if (benchmark->result.self != suites->benchmarks.items->result.self)
				return fail(error, "--self figures cannot be lined up with others");
	return true;
}

bool suites_allow_for_marks(struct suite suites[SIDES], struct error *error)
{
	for (enum side side = SIDE_A; side < SIDES; side++)
		EACH(benchmark, suites[side].benchmarks) {
			const struct result *result = &benchmark->result;
			if (result->net || result->self || !result_knows_marks(result))
				continue;
			result_copy(&benchmark->net, result);
			if (!result_deduct_marks(&benchmark->net, error))
				return false;
		}
	return true;
}

static void suite_finish(struct suite *suite)
{
	EACH(benchmark, suite->benchmarks) {
		free(benchmark->name);
		result_finish(&benchmark->result);
		result_finish(&benchmark->net);
	}
	free(suite->benchmarks.items);
	free(suite->name);
}

void suites_finish(struct suite (*suites)[SIDES])
{
	suite_finish(&(*suites)[SIDE_A]);
	suite_finish(&(*suites)[SIDE_B]);
}
