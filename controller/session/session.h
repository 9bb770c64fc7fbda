/* One target under measurement: its counters, its threads, its control FIFOs and its result.
 * A launch and the daemon differ only in how they come by one. */
#pragma once

#include "counting/tree.h"
#include "session/gate.h"
#include "session/options.h"
#include "session/server.h"

struct session;

/* `directory` is private, and takes the threads' FIFOs for a moment. The options must outlive the
 * session. */
struct session *session_create(struct event_base *base, const struct session_options *options,
			       const char *directory, pid_t pid, enum tree_start start,
			       struct error *error);
/* Starts the clock and the counts of the whole run. */
void session_start(struct session *session);
/* A greeting_handler. */
void session_greet(void *session, struct greeting *greeting);
/* Takes regions from the gate's commands. The gate must outlive the session. */
void session_serve_gate(struct session *session, struct gate *gate);

/* `drain` is called before the session forgets boundaries, and must hand every sample that is in
 * a ring by then to session_region_at(). */
void session_set_sampler(struct session *session, void (*drain)(void *context), void *context);
/* The innermost counted region that was open on the thread, or else the innermost open process
 * region, or NULL. A thread's times must not go back. The region ends up in the session's result.
 */
struct region *session_region_at(struct session *session, pid_t tid, uint64_t time);

/* We have waited for a child that belongs to the tree. */
void session_reaped(struct session *session, const struct rusage *usage);
/* Catches up with the programs that escape the counters. False if one may have gone unseen. */
bool session_sees_escapes(struct session *session);
/* CPU time that the tree's counters have covered, or UINT64_MAX if it has none. */
uint64_t session_covered_time(struct session *session);
/* Makes the tree's own counts null. Thread regions have counters of their own. */
void session_spoil(struct session *session, const char *reason);

/* Fills an empty result with the calls that have closed so far, and does not pause the target. */
void session_snapshot(struct session *session, struct result *result);
/* Closes what is still open, and fills an empty result. Only session_destroy() may follow. */
void session_end(struct session *session, struct result *result);
/* The paths of the executables that have marked regions, up to a limit. */
const struct strings *session_get_programs(const struct session *session);
void session_destroy(struct session *session);
