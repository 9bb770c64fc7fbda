/* Events by number: perf's `r1b7`, and the whole value of a PERFEVTSEL register, `0x5301b7`. */
#include <string.h>

#include "events/cpu.h"
#include "events/source.h"

enum { SELECT_USER = 1 << 16, SELECT_KERNEL = 1 << 17, SELECT_INTERRUPT = 1 << 20 };
enum { SELECT_ENABLE = 1 << 22 };
#define SELECT_CONTROLS (SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE)

bool raw_number(const char *name, uint64_t *config)
{
	if (*name != 'r' && *name != 'R')
		return false;
	AUTO_FREE char *number =
		xasprintf("%s%s", strncasecmp(name + 1, "0x", 2) ? "0x" : "", name + 1);
	const char *end = event_number(number, config);
	return end && !*end;
}

static void add_to_cores(struct counted_event *event, struct perf_event_attr attr)
{
	struct pmus cores = pmu_cores();
	event->kind = EVENT_CORE;
	if (cores.count < 2) {
		APPEND(event->encodings)->attr = attr;
		return;
	}
	EACH(core, cores) {
		attr.type = core->type;
		*pmu_add_encoding(core, event) = attr;
	}
}

static enum lookup resolve(struct counted_event *event, const char *name, struct error *error)
{
	uint64_t value;
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW };
	if (!raw_number(name, &value)) {
		const char *end = strncasecmp(name, "0x", 2) ? NULL : event_number(name, &value);
		if (!end || *end)
			return LOOKUP_UNKNOWN;
		bool user = value & SELECT_USER, kernel = value & SELECT_KERNEL;
		if (value & SELECT_CONTROLS && !cpu_in_section(NULL, "x86"))
			return LOOKUP_FAIL(error, "only x86 has PERFEVTSEL; a raw code is rNNN");
		if (value & SELECT_CONTROLS && !user && !kernel)
			return LOOKUP_FAIL(error, "with neither USR (bit 16) nor OS (bit 17) set, "
						  "this PERFEVTSEL counts nothing");
		attr.exclude_user = kernel && !user;
		attr.exclude_kernel = user && !kernel;
		attr.exclude_hv = user != kernel;
		value &= ~(uint64_t)SELECT_CONTROLS;
	}
	attr.config = value;
	add_to_cores(event, attr);
	return LOOKUP_FOUND;
}

const struct source raw_source = { resolve };
