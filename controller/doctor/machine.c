#include "doctor/machine.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counting/probing.h"
#include "counting/tree.h"
#include "events/pmu.h"
#include "session/settings.h"

/* Why the event cannot be counted, or NULL. */
static const char *refusal_of(const char *event)
{
	CLEANUP(events_finish) struct events events = { 0 };
	struct error error = { 0 };
	return events_parse(&events, event, &error) && event_countable(events.items, &error)
		       ? NULL
		       : reason_of("%s", error.message);
}

bool events_add_copies(struct events *events, const char *event, size_t copies, struct error *error)
{
	for (size_t copy = 0; copy < copies; copy++) {
		struct events one = { 0 };
		if (!events_parse(&one, event, error))
			return false;
		AUTO_FREE struct counted_event *parsed = one.items;
		AUTO_FREE char *name = parsed->quantity.name;
		parsed->quantity.name = xasprintf("%s #%zu", name, copy + 1);
		parsed->group = 1;
		*APPEND(*events) = *parsed;
	}
	return true;
}

/* Whether a session could open so many copies of the event together. */
static bool opens(const char *event, size_t copies, const struct subject *subject)
{
	CLEANUP(events_finish) struct events events = { 0 };
	struct plan_options options = { *subject };
	CLEANUP(plan_finish) struct plan plan = { 0 };
	CLEANUP(tree_finish) struct tree tree = { 0 };
	struct error error = { 0 };
	return events_add_copies(&events, event, copies, &error) &&
	       plan_init(&plan, &events, &options, &error) &&
	       tree_init(&tree, &plan, 0, TREE_NOW, &error);
}

static bool file_reads(const char *path, const char *expected)
{
	AUTO_FREE char *text = text_of_file("%s", path);
	return text && !strcmp(text, expected);
}

static bool is_virtual(void)
{
	static const char *const signs[][2] = {
		{ "/proc/cpuinfo", " hypervisor" },
		{ "/sys/hypervisor/type", "" },
		{ "/sys/firmware/devicetree/base/compatible", "virt" },
		{ "/sys/class/dmi/id/sys_vendor", "QEMU" },
		{ "/sys/class/dmi/id/product_name", "Virtual" },
	};
	AUTO_FREE char *line = NULL;
	size_t size = 0;
	for (size_t i = 0; i < LENGTH(signs); i++) {
		AUTO_FCLOSE FILE *file = fopen(signs[i][0], "re");
		while (file && getline(&line, &size, file) > 1)
			if (strstr(line, signs[i][1]))
				return true;
	}
	return false;
}

static const char *find_user_reads_remedy(void)
{
	CLEANUP(strings_finish) struct strings switches = { 0 };
	if (file_reads("/proc/sys/kernel/perf_user_access", "0"))
		return "sudo sysctl kernel.perf_user_access=1";
	EACH(pmu, pmu_cores()) {
		AUTO_FREE char *path = xasprintf("%s/rdpmc", pmu->path);
		if (access(path, F_OK) == 0)
			strings_add(&switches, path);
	}
	AUTO_FREE char *paths = strings_join(&switches, " ");
	return *paths ? reason_of("echo 1 | sudo tee %s", paths) : NULL;
}

static void add(struct diagnosis *diagnosis, const char *name, bool available, const char *detail)
{
	*APPEND(diagnosis->abilities) = (struct ability){ name, available, detail };
}

static void add_list(struct diagnosis *diagnosis, const char *name, const struct strings *found,
		     const char *otherwise)
{
	AUTO_FREE char *list = strings_join(found, ", ");
	add(diagnosis, name, found->count, found->count ? reason_of("%s", list) : otherwise);
}

static void add_hardware(const struct machine *machine, struct diagnosis *diagnosis)
{
	static const char *const common[] = { "cycles",	       "instructions", "branches",
					      "branch-misses", "cache-misses", "dTLB-load-misses" };
	CLEANUP(strings_finish) struct strings found = { 0 };
	for (size_t i = 0; i < LENGTH(common); i++)
		if (!refusal_of(common[i]))
			strings_add(&found, common[i]);
	add_list(diagnosis, "hardware events", &found, NULL);
	if (!machine->counters)
		return;
	add(diagnosis, "hardware counters", true,
	    reason_of("%zu events at once; more are multiplexed, or take --passes",
		      machine->counters));
	add(diagnosis, "reads in user space", machine->user_reads, NULL);
}

static void add_sockets(const struct machine *machine, struct diagnosis *diagnosis)
{
	CLEANUP(strings_finish) struct strings units = { 0 };
	EACH(pmu, pmu_all()) {
		AUTO_FREE char *unit = pmu_unit(pmu);
		bool listed = false;
		EACH(other, units)
			listed |= !strcmp(*other, unit);
		if (pmu->kind == EVENT_SOCKET && machine->whole_cpus && !listed)
			strings_add(&units, unit);
	}
	add_list(diagnosis, "uncore and energy", &units, NULL);
}

void machine_examine(struct machine *machine, struct diagnosis *diagnosis)
{
	struct subject task = { 0 }, cpus = { .on_cpus = true, .cpus = *cpus_online() };
	*machine = (struct machine){
		.refused = probe_refused(),
		.kernel_mode = !refusal_of("page-faults:k"),
		.whole_cpus = opens("cpu-clock", 1, &cpus),
		.has_pmu = pmu_cores().count,
		.virtual = is_virtual(),
		.watchdog = file_reads("/proc/sys/kernel/nmi_watchdog", "1"),
		.user_reads = probe_direct_reads(),
		.user_reads_remedy = find_user_reads_remedy(),
		.privilege_remedy = kernel_remedy(),
	};
	while (machine->counters < PERFROI_MAX_DIRECT &&
	       opens("instructions:u", machine->counters + 1, &task))
		machine->counters++;
	machine->has_pmu |= machine->counters > 0;

	settings_record(&diagnosis->settings);
	add(diagnosis, "software events", true,
	    machine->refused ? "only time, faults and switches, from the kernel's accounting"
			     : NULL);
	add_hardware(machine, diagnosis);
	add(diagnosis, "kernel mode", machine->kernel_mode, NULL);
	const char *no_tracepoints = refusal_of("sched:sched_switch");
	add(diagnosis, "tracepoints", !no_tracepoints,
	    machine->kernel_mode ? no_tracepoints : NULL);
	add(diagnosis, "breakpoints", !refusal_of("mem:0x1000:w:u"), NULL);
	add(diagnosis, "whole CPUs", machine->whole_cpus, NULL);
	add_sockets(machine, diagnosis);
}
