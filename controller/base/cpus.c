#include "base/cpus.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

bool cpus_parse(struct cpus *cpus, const char *list, struct error *error)
{
	CLEANUP(strings_finish) struct strings ranges = { 0 };
	*cpus = (struct cpus){ 0 };
	strings_split(&ranges, list, ",");
	EACH(range, ranges) {
		char *end = *range, *start = strsep(&end, "-");
		uint64_t first, last;
		if (!text_to_count(start, "a CPU", 0, MOST_CPUS - 1, &first, error) ||
		    !text_to_count(end ?: start, "a CPU", first, MOST_CPUS - 1, &last, error))
			return fail(error, "'%s' is not a list of CPUs such as 0-3,8: %s", list,
				    error->message);
		while (first <= last)
			CPU_SET_S(first++, sizeof *cpus, cpus->sets);
	}
	return ranges.count || fail(error, "the list of CPUs is empty; write one such as 0-3,8");
}

char *cpus_text(const struct cpus *cpus)
{
	CLEANUP(strings_finish) struct strings ranges = { 0 };
	for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
		int first = cpu;
		while (cpus_has(cpus, cpu))
			cpu++;
		if (cpu > first)
			strings_take(&ranges, cpu > first + 1 ? xasprintf("%d-%d", first, cpu - 1)
							      : xasprintf("%d", first));
	}
	return strings_join(&ranges, ",");
}

bool cpus_has(const struct cpus *cpus, int cpu)
{
	return CPU_ISSET_S(cpu, sizeof *cpus, cpus->sets);
}

int cpus_count(const struct cpus *cpus)
{
	return CPU_COUNT_S(sizeof *cpus, cpus->sets);
}

const struct cpus *cpus_online(void)
{
	static struct cpus online;
	if (!cpus_count(&online)) {
		AUTO_FREE char *list = text_of_file("/sys/devices/system/cpu/online");
		if (!list || !cpus_parse(&online, list, &(struct error){ 0 }))
			cpus_allowed(&online);
	}
	return &online;
}

void cpus_allowed(struct cpus *cpus)
{
	*cpus = (struct cpus){ 0 };
	sched_getaffinity(0, sizeof *cpus, cpus->sets);
}

bool cpus_confine(const struct cpus *cpus)
{
	return sched_setaffinity(0, sizeof *cpus, cpus->sets) == 0;
}
