#include "events/cpu.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/embedded.h"

/* Reads no further than the first CPU: the kernel's work grows with each. */
static void read_cpuinfo(struct properties *fields)
{
	AUTO_FCLOSE FILE *file = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *line = NULL;
	for (size_t size = 0; file && getline(&line, &size, file) > 1;) {
		char *value = line, *name = strsep(&value, ":");
		if (value)
			properties_set(fields, text_trim(name), "%s", text_trim(value));
	}
}

static char *id_from_cpuinfo(void)
{
	CLEANUP(properties_finish) struct properties fields = { 0 };
	read_cpuinfo(&fields);
#define FIELD(name) (properties_get(&fields, name) ?: "0")
	if (properties_get(&fields, "mvendorid"))
		return xasprintf("%s-%s-%s", FIELD("mvendorid"), FIELD("marchid"), FIELD("mimpid"));
	return xasprintf("%s-%s-%lX-%lX", FIELD("vendor_id"), FIELD("cpu family"),
			 strtoul(FIELD("model"), NULL, 10), strtoul(FIELD("stepping"), NULL, 10));
#undef FIELD
}

char *cpu_id(const struct pmu *core)
{
	const char *given = getenv("PERFROI_CPUID");
	if (given && *given)
		return xstrdup(given);
	unsigned long cpu = core && core->cpus ? strtoul(core->cpus, NULL, 10) : 0;
	return text_of_file("%s/devices/system/cpu/cpu%lu/regs/identification/midr_el1",
			    sysfs_root(), cpu)
		       ?: id_from_cpuinfo();
}

bool cpu_id_matches(const char *id, const char *expression)
{
	regex_t compiled;
	regmatch_t match;
	if (regcomp(&compiled, expression, REG_EXTENDED | REG_ICASE))
		return false;
	bool matches = !regexec(&compiled, id, 1, &match, 0) && !match.rm_so && !id[match.rm_eo];
	regfree(&compiled);
	return matches;
}

const struct definitions *cpu_table(void)
{
	static struct definitions table;
	struct error ignored;
	if (!table.count)
		definitions_parse(&table, embedded_text("cpus.events"), "", &ignored);
	return &table;
}

static bool is_kind(const struct definition *definition)
{
	return !strcmp(definition->section, "kinds");
}

/* The kinds that a core is. Their expressions are matched once. */
static const struct strings *kinds_of(const struct pmu *core)
{
	static ARRAY(struct strings) known; /* a PMU's name, and then its kinds */
	const char *name = core ? core->name : "cpu";
	EACH(kinds, known)
		if (!strcmp(kinds->items[0], name))
			return kinds;
	struct strings *kinds = APPEND(known);
	AUTO_FREE char *id = cpu_id(core), *subject = xasprintf("%s/%s", id, name);
	strings_add(kinds, name);
	strings_add(kinds, "all");
	EACH(definition, *cpu_table())
		if (is_kind(definition) && cpu_id_matches(subject, definition->value))
			strings_add(kinds, definition->name);
	return kinds;
}

bool cpu_in_section(const struct pmu *core, const char *section)
{
	CLEANUP(strings_finish) struct strings words = { 0 };
	strings_split(&words, section, " \t,");
	EACH(word, words) {
		const struct strings *kinds = kinds_of(core);
		EACH(kind, *kinds)
			if (!strcasecmp(*word, *kind))
				return true;
	}
	return !words.count;
}

char *cpu_unknown_kind(const char *section)
{
	CLEANUP(strings_finish) struct strings words = { 0 };
	strings_split(&words, section, " \t,");
	EACH(word, words) {
		bool known = !strcasecmp(*word, "all");
		EACH(definition, *cpu_table())
			known |= is_kind(definition) && !strcasecmp(definition->name, *word);
		if (!known)
			return xstrdup(*word);
	}
	return NULL;
}
