#include "events/pmu.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "events/paths.h"

static const char *const folder_names[PMU_FOLDERS] = { "format", "events" };

struct pmu_listing {
	bool read;
	struct strings names;
};

const char *sysfs_root(void)
{
	const char *root = getenv("PERFROI_SYSFS");
	return root && *root ? root : "/sys";
}

static void pmu_init(struct pmu *pmu, const char *path, uint32_t type)
{
	*pmu = (struct pmu){ xstrdup(basename(path)),
			     xstrdup(path),
			     type,
			     EVENT_CORE,
			     text_of_file("%s/cpus", path),
			     xcalloc(PMU_FOLDERS, sizeof *pmu->listings) };
	if (pmu->cpus || !strcmp(pmu->name, "cpu"))
		return;
	pmu->cpus = text_of_file("%s/cpumask", path);
	pmu->kind = pmu->cpus			   ? EVENT_SOCKET
		    : type == PERF_TYPE_SOFTWARE   ? EVENT_SOFTWARE
		    : type == PERF_TYPE_TRACEPOINT ? EVENT_TRACEPOINT
		    : type == PERF_TYPE_BREAKPOINT ? EVENT_BREAKPOINT
						   : EVENT_OTHER;
}

/* The PMUs that have a file that matches, but for a kind of core that is all offline. */
static struct pmus load(const char *pattern)
{
	AUTO_FREE char *folder = xasprintf("%s/bus/event_source/devices", sysfs_root());
	CLEANUP(strings_finish) struct strings paths = { 0 };
	paths_matching(&paths, folder, pattern);
	struct pmu *pmus = xcalloc(paths.count, sizeof *pmus);
	size_t count = 0;
	EACH(path, paths) {
		*strrchr(*path, '/') = 0;
		AUTO_FREE char *type = text_of_file("%s/type", *path);
		AUTO_FREE char *cpus = text_of_file("%s/cpus", *path);
		if (type && (!cpus || *cpus) && !(count && !strcmp(pmus[0].path, *path)))
			pmu_init(&pmus[count++], *path, strtoul(type, NULL, 10));
	}
	return (struct pmus){ pmus, count };
}

struct pmus pmu_all(void)
{
	static struct pmus all;
	return all.items ? all : (all = load("*/type"));
}

struct pmus pmu_cores(void)
{
	static struct pmus cores;
	return cores.items ? cores : (cores = load("{cpu/type,*/cpus}"));
}

char *pmu_unit(const struct pmu *pmu)
{
	const char *last = strrchr(pmu->name, '_');
	bool numbered = last && isdigit((unsigned char)last[1]) &&
			!last[1 + strspn(last + 1, "0123456789abcdef")];
	return numbered ? xstrndup(pmu->name, last - pmu->name) : xstrdup(pmu->name);
}

static bool name_matches(const char *name, const char *pattern)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD) ||
	       (text_starts_with(name, "uncore_") &&
		!fnmatch(pattern, name + strlen("uncore_"), FNM_CASEFOLD));
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	AUTO_FREE char *unit = pmu_unit(pmu);
	return name_matches(pmu->name, pattern) || name_matches(unit, pattern) ||
	       (pmu->kind == EVENT_CORE && !strcasecmp(pattern, "cpu"));
}

static char *without_digits(const char *name)
{
	CLEANUP(strings_finish) struct strings pieces = { 0 };
	strings_split(&pieces, name, "0123456789");
	return strings_join(&pieces, "");
}

bool pmu_related(const struct pmu *a, const struct pmu *b)
{
	AUTO_FREE char *unit_a = pmu_unit(a), *unit_b = pmu_unit(b);
	AUTO_FREE char *plain_a = without_digits(unit_a), *plain_b = without_digits(unit_b);
	return a->kind == b->kind && (a->kind == EVENT_CORE || !strcmp(plain_a, plain_b));
}

const struct strings *pmu_names(const struct pmu *pmu, enum pmu_folder folder)
{
	struct pmu_listing *listing = &pmu->listings[folder];
	if (TAKE(listing->read, true))
		return &listing->names;
	AUTO_FREE char *pattern = xasprintf("%s/*", folder_names[folder]);
	CLEANUP(strings_finish) struct strings paths = { 0 };
	paths_matching(&paths, pmu->path, pattern);
	EACH(path, paths)
		if (fnmatch("*.@(scale|unit|per-pkg|snapshot)", basename(*path), FNM_EXTMATCH))
			strings_add(&listing->names, basename(*path));
	return &listing->names;
}

char *pmu_file(const struct pmu *pmu, enum pmu_folder folder, const char *name, const char *suffix)
{
	const struct strings *names = pmu_names(pmu, folder);
	EACH(known, *names)
		if (!strcasecmp(*known, name))
			return text_of_file("%s/%s/%s%s", pmu->path, folder_names[folder], *known,
					    suffix);
	return NULL;
}

bool pmu_implements(const struct pmu *core, uint64_t code)
{
	/* Every kernel has an alias for each of these codes, and shows those that the core has. */
	enum { FIRST_COMMON = 0x01, LAST_COMMON = 0x2f };
	if (!text_starts_with(core->name, "armv") || code < FIRST_COMMON || code > LAST_COMMON)
		return true;
	EACH(name, *pmu_names(core, PMU_EVENTS)) {
		AUTO_FREE char *terms = pmu_file(core, PMU_EVENTS, *name, "");
		if (terms && text_starts_with(terms, "event=") &&
		    strtoull(strchr(terms, '=') + 1, NULL, 16) == code)
			return true;
	}
	return false;
}

struct perf_event_attr *pmu_add_encoding(const struct pmu *pmu, struct counted_event *event)
{
	bool everywhere = pmu->kind == EVENT_CORE && pmu_cores().count == 1;
	struct encoding *encoding = APPEND(event->encodings);
	*encoding = (struct encoding){ .attr.type = pmu->type,
				       .pmu = xstrdup(pmu->name),
				       .cpus = everywhere ? NULL : xstrdup(pmu->cpus) };
	event->kind = pmu->kind;
	return &encoding->attr;
}
