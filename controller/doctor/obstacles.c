#include "doctor/machine.h"

#include <string.h>

static void add(struct diagnosis *diagnosis, const char *name, const char *effect,
		const char *remedy)
{
	*APPEND(diagnosis->obstacles) = (struct obstacle){ name, effect, remedy };
}

void diagnosis_add_counters_in_use(struct diagnosis *diagnosis, const char *effect)
{
	EACH(obstacle, diagnosis->obstacles)
		if (!strcmp(obstacle->name, "counters in use"))
			return;
	add(diagnosis, "counters in use", effect,
	    "stop the program that holds them: sudo find /proc/*/fd -lname '*perf_event*'");
}

void machine_obstacles(const struct machine *machine, struct diagnosis *diagnosis)
{
	if (machine->refused)
		add(diagnosis, "privilege", "the kernel refuses all perf events",
		    machine->privilege_remedy);
	else if (!machine->kernel_mode)
		add(diagnosis, "privilege",
		    "only user mode is counted, and no whole CPUs or sockets",
		    "sudo sysctl kernel.perf_event_paranoid=1 (0 for CPUs and sockets too)");
	else if (!machine->whole_cpus)
		add(diagnosis, "privilege", "whole CPUs (-a, -C) and sockets cannot be counted",
		    "sudo sysctl kernel.perf_event_paranoid=0");

	if (!machine->has_pmu && machine->virtual)
		add(diagnosis, "virtual machine", "it is given no hardware counters",
		    "start it with 'qemu -cpu host,pmu=on' or the like, or use 'perfroi sim qemu'");
	else if (!machine->has_pmu)
		add(diagnosis, "no PMU", "this kernel has no driver for the CPU's counters",
		    "use a newer kernel ('sudo dmesg | grep -iE \"pmu|perf\"' says why), or 'perfroi sim qemu'");
	else if (!machine->counters && !machine->refused)
		diagnosis_add_counters_in_use(diagnosis,
					      "no hardware counter is free to count instructions");

	if (machine->has_pmu && machine->watchdog)
		add(diagnosis, "NMI watchdog", "it holds one hardware counter",
		    "sudo sysctl kernel.nmi_watchdog=0");
	if (machine->counters && !machine->user_reads && machine->user_reads_remedy)
		add(diagnosis, "reads in user space",
		    "they are off, so each mark of a thread region makes system calls",
		    machine->user_reads_remedy);
}
