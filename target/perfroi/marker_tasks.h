/* Shows simulators where tasks stop and go on, and which paths threads adopt. */
#ifndef PERFROI_MARKER_TASKS_H
#define PERFROI_MARKER_TASKS_H

#include "markers.h"
#include "task.h"

/* A context gets a new number at each change, so that a copy of it keeps its meaning. */
static inline void perfroi_callgrind_task(struct perfroi_dialects *state, int operation,
					  struct perfroi_context *context)
{
	uint64_t numbers[4];
	struct perfroi_line line;
	numbers[0] = (uint64_t)operation;
	numbers[1] = (uint64_t)PERFROI_SYSCALL(gettid, 0);
	numbers[2] = numbers[3] = context ? context->simulator[0] : 0;
	if (operation != PERFROI_ADOPT)
		numbers[3] = context->simulator[0] =
			numbers[1] << 32 |
			(uint32_t)__atomic_add_fetch(&state->contexts, 1, __ATOMIC_RELAXED);
	perfroi_line_start(&line, "");
	for (int i = 0; i < (context ? 4 : 2); i++) {
		perfroi_line_add(&line, " ");
		perfroi_line_number(&line, numbers[i]);
	}
	perfroi_callgrind_dump("task", &line, 0);
}

/* The other dialects have no markers for tasks, which the user and the importer must learn. */
static inline void perfroi_tell_of_tasks(struct perfroi_dialects *state)
{
	struct perfroi_line line;
	int locked = perfroi_log_lock(state);
	if (state->chosen & ~(unsigned)PERFROI_VALGRIND)
		perfroi_marker_warn(
			"PERFROI_MARKERS: these markers cannot follow tasks", "", 0,
			", so a suspended region goes on counting, and no path is adopted");
	perfroi_line_start(&line, "tasks");
	perfroi_log_add(state, "", &line);
	perfroi_log_unlock(state, locked);
}

PERFROI_DEFINITIONS_BEGIN

PERFROI_FUNCTION void perfroi_dialects_task(int operation, struct perfroi_context *context)
{
	struct perfroi_dialects *state = perfroi_dialects;
	perfroi_callgrind_toggle(state);
	if (state->chosen & PERFROI_VALGRIND)
		perfroi_callgrind_task(state, operation, context);
	if (!__atomic_exchange_n(&state->told_of_tasks, 1, __ATOMIC_RELAXED))
		perfroi_tell_of_tasks(state);
	perfroi_callgrind_toggle(state);
}

PERFROI_DEFINITIONS_END

#define PERFROI_TASK_MARKER(id, context)                                                           \
	PERFROI_NAMED_MARKER(BEGIN, id, (const char *)(context), PERFROI_TERMINATED, "", "memory", \
			     "cc")

PERFROI_INLINE void perfroi_marker_task(int operation, struct perfroi_context *context)
{
	if (operation == PERFROI_SUSPEND)
		PERFROI_TASK_MARKER(PERFROI_ID_SUSPEND, context);
	if (__builtin_expect(perfroi_dialects != NULL, 0))
		perfroi_dialects_task(operation, context);
	if (operation == PERFROI_RESUME)
		PERFROI_TASK_MARKER(PERFROI_ID_RESUME, context);
	if (operation == PERFROI_CAPTURE)
		PERFROI_TASK_MARKER(PERFROI_ID_CAPTURE, context);
	if (operation == PERFROI_ADOPT && context)
		PERFROI_TASK_MARKER(PERFROI_ID_ADOPT, context);
	if (operation == PERFROI_ADOPT && !context)
		PERFROI_TASK_MARKER(PERFROI_ID_DISOWN, &perfroi_dialects);
}

#endif
