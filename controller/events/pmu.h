/* The PMUs that the kernel describes in sysfs. PERFROI_SYSFS stands for /sys. */
#pragma once

#include "events/events.h"

enum pmu_folder { PMU_FORMAT, PMU_EVENTS, PMU_FOLDERS };

struct pmu {
	char *name, *path;
	uint32_t type;
	enum event_kind kind;
	char *cpus; /* its kind of core, or the CPUs that stand for its sockets; may be NULL */
	struct pmu_listing *listings; /* one for each folder, read when first needed */
};

struct pmus {
	const struct pmu *items;
	size_t count;
};

const char *sysfs_root(void);
/* Both are read once, and live as long as the program. A hybrid CPU has several core PMUs. */
struct pmus pmu_all(void);
struct pmus pmu_cores(void);

/* Its name without its box's number, a new string. */
char *pmu_unit(const struct pmu *pmu);
/* By name or glob, with or without `uncore_` and a box's number; `cpu` is any core PMU. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* Whether their counts can be added: two kinds of core, or two boxes of one unit. */
bool pmu_related(const struct pmu *a, const struct pmu *b);
/* The text of a file in its `format` or `events` folder, in any letter case, or NULL. */
char *pmu_file(const struct pmu *pmu, enum pmu_folder folder, const char *name, const char *suffix);
const struct strings *pmu_names(const struct pmu *pmu, enum pmu_folder folder);
/* False for a common Arm event that the core says it lacks; the kernel would open it anyway. */
bool pmu_implements(const struct pmu *core, uint64_t code);
/* A new encoding of the event, with the PMU's type. */
struct perf_event_attr *pmu_add_encoding(const struct pmu *pmu, struct counted_event *event);
