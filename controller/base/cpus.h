/* Sets of CPUs, as the kernel and users write them: "0-7,16". */
#pragma once

#include <sched.h>

#include "base/error.h"

enum { MOST_CPUS = 8192 };

struct cpus {
	cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

bool cpus_parse(struct cpus *cpus, const char *list, struct error *error);
char *cpus_text(const struct cpus *cpus);
bool cpus_has(const struct cpus *cpus, int cpu);
int cpus_count(const struct cpus *cpus);
const struct cpus *cpus_online(void);
/* Where the calling thread may run. */
void cpus_allowed(struct cpus *cpus);
bool cpus_confine(const struct cpus *cpus);
