/* Asks the kernel what the calling user can count here. */
#pragma once

#include "events/events.h"
#include "results/diagnosis.h"

struct machine {
	bool refused;		      /* no perf events at all */
	bool kernel_mode, whole_cpus; /* what our privilege allows */
	bool has_pmu;		      /* the kernel knows of a core PMU, allowed or not */
	size_t counters;	      /* how many events fit on it at once */
	bool virtual, watchdog, user_reads;
	const char *user_reads_remedy; /* NULL where they have no switch */
	const char *privilege_remedy;
};

/* Also adds the abilities to the diagnosis. */
void machine_examine(struct machine *machine, struct diagnosis *diagnosis);
/* Adds what stands in the way. It makes no system call. */
void machine_obstacles(const struct machine *machine, struct diagnosis *diagnosis);
/* Adds the obstacle "counters in use", unless the diagnosis has it. */
void diagnosis_add_counters_in_use(struct diagnosis *diagnosis, const char *effect);

/* Appends one group of so many copies of the event. */
bool events_add_copies(struct events *events, const char *event, size_t copies,
		       struct error *error);
