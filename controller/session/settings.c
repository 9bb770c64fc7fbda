#include "session/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cpus.h"

#define CPU "/sys/devices/system/cpu/"

/* Reads only the first processor's lines, since the kernel is slow to make each. A virtual
 * machine's model name may say little, so the numbers follow it. */
static void record_cpu(struct properties *settings)
{
	static const char *const fields[] = { "cpu family", "model", "CPU implementer",
					      "CPU part",   "uarch", "isa" };
	CLEANUP(strings_finish) struct strings found = { 0 };
	AUTO_FCLOSE FILE *file = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *line = NULL, *model = NULL;
	for (size_t size = 0; !model && file && getline(&line, &size, file) > 1;) {
		char *value = line, *name = text_trim(strsep(&value, ":"));
		if (value && !strcmp(name, "model name"))
			model = xstrdup(text_trim(value));
		for (size_t i = 0; value && i < LENGTH(fields); i++)
			if (!strcmp(name, fields[i]))
				strings_take(&found, xasprintf("%s %s", name, text_trim(value)));
	}
	AUTO_FREE char *numbers = strings_join(&found, ", ");
	if (model && *numbers)
		properties_set(settings, "cpu", "%s (%s)", model, numbers);
	else
		properties_set(settings, "cpu", "%s", model ?: *numbers ? numbers : "unknown");
}

/* A file that lists the choices has the current one in brackets. */
static const struct setting {
	const char *name, *path, *if_zero, *if_not;
} settings_in_files[] = {
	{ "perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid" },
	{ "huge_pages", "/sys/kernel/mm/transparent_hugepage/enabled" },
	{ "governor", CPU "cpu0/cpufreq/scaling_governor" },
	{ "turbo", CPU "intel_pstate/no_turbo", "on", "off" },
	{ "turbo", CPU "cpufreq/boost", "off", "on" },
	{ "smt", CPU "smt/active", "off", "on" },
	{ "aslr", "/proc/sys/kernel/randomize_va_space", "off", "on" },
};

static void read_settings(struct properties *settings)
{
	struct utsname system;
	struct cpus allowed;
	uname(&system);
	cpus_allowed(&allowed);
	AUTO_FREE char *affinity = cpus_text(&allowed);
	properties_set(settings, "perfroi", PERFROI_VERSION);
	properties_set(settings, "kernel", "%s", system.release);
	properties_set(settings, "architecture", "%s", system.machine);
	properties_set(settings, "host", "%s", system.nodename);
	properties_set(settings, "privilege", geteuid() ? "user" : "root");
	properties_set(settings, "affinity", "%s", affinity);
	record_cpu(settings);
	for (const struct setting *s = settings_in_files;
	     s < settings_in_files + LENGTH(settings_in_files); s++) {
		AUTO_FREE char *text = text_of_file("%s", s->path);
		const char *value = text && strchr(text, '[') ? strchr(text, '[') + 1 : text;
		if (value && s->if_zero)
			value = strcmp(value, "0") ? s->if_not : s->if_zero;
		if (value || !properties_get(settings, s->name))
			properties_set(settings, s->name, "%.*s",
				       (int)strcspn(value ?: "unknown", "]"), value ?: "unknown");
	}
	/* A target inherits these from us. */
	if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) > 0)
		properties_set(settings, "huge_pages", "never");
	if (personality(0xffffffff) & ADDR_NO_RANDOMIZE)
		properties_set(settings, "aslr", "off");
}

/* Read once, since an experiment may launch thousands of times. */
void settings_record(struct properties *settings)
{
	static struct properties known;
	if (!known.count)
		read_settings(&known);
	EACH(setting, known)
		properties_set(settings, setting->name, "%s", setting->value);
}
