/* Which CPU this is, and what data/cpus.events says of it. */
#pragma once

#include "events/pmu.h"
#include "results/definitions.h"

/* As perf's mapfile.csv has it, such as "GenuineIntel-6-55-4" or Arm's MIDR; a new string.
 * `core` may be NULL. PERFROI_CPUID overrides it. */
char *cpu_id(const struct pmu *core);
/* Whether an extended regular expression matches the whole of the text. */
bool cpu_id_matches(const char *id, const char *expression);

/* Whether a section applies: it is empty or `all`, or lists a kind of core that this one is. */
bool cpu_in_section(const struct pmu *core, const char *section);
/* The first word of a section that is no kind of core, as a new string, or NULL. */
char *cpu_unknown_kind(const char *section);
/* The kinds, in the section `kinds`, and then their events. */
const struct definitions *cpu_table(void);
