#include <criterion/criterion.h>
#include <string.h>

#include "doctor/machine.h"

static void assert_obstacles(struct machine machine, const char *names, const char *remedy)
{
	CLEANUP(diagnosis_finish) struct diagnosis diagnosis = { 0 };
	CLEANUP(strings_finish) struct strings found = { 0 };
	machine_obstacles(&machine, &diagnosis);
	EACH(obstacle, diagnosis.obstacles)
		strings_add(&found, obstacle->name);
	AUTO_FREE char *list = strings_join(&found, ", ");
	cr_assert_str_eq(list, names);
	EACH(obstacle, diagnosis.obstacles)
		cr_assert(strstr(obstacle->remedy, remedy), "%s", obstacle->remedy);
}

#define ROOT .kernel_mode = true, .whole_cpus = true

Test(doctor, the_watchdog_matters_only_where_there_are_counters)
{
	assert_obstacles((struct machine){ ROOT, .has_pmu = true, .counters = 3, .watchdog = true },
			 "NMI watchdog", "sysctl kernel.nmi_watchdog=0");
	assert_obstacles((struct machine){ ROOT, .virtual = true, .watchdog = true },
			 "virtual machine", "pmu=on");
}

Test(doctor, a_virtual_machine_with_counters_is_no_obstacle)
{
	assert_obstacles((struct machine){ ROOT, .has_pmu = true, .counters = 6, .virtual = true },
			 "", "");
	assert_obstacles((struct machine){ ROOT }, "no PMU", "newer kernel");
}
