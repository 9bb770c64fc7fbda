/* A thread's stack of calls, for the journal's own files. */
#pragma once

#include "simulators/journal/store.h"

static inline struct journal_call *journal_innermost(struct journal_thread *thread)
{
	return thread->depth ? &thread->stack[thread->depth - 1] : NULL;
}

/* Where the thread's calls of this path are added up; 0 once the journal is full. */
journal_offset journal_share_of(struct journal *journal, const struct journal_thread *thread,
				journal_offset path);
/* The path of the same names, in one scope throughout. Calls of a process region meet by names. */
journal_offset journal_get_names(struct journal *journal, journal_offset path);

/* The placement of a call that the thread would begin now under `parent_path`. */
enum journal_placement journal_get_placement(struct journal *journal, struct journal_thread *thread,
					     journal_offset parent_path);
/* Under the lock, as a call of a process region opens and closes: each sets `crosses_parent` if
 * the call is outside its parent's, or overlaps a sibling's. */
void journal_enter_parent(struct journal *journal, struct journal_call *call);
void journal_leave_parent(struct journal *journal, struct journal_call *call);
