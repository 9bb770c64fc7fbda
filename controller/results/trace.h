/* The file of every call that `--trace` writes beside a result: docs/traces.md has its format. */
#pragma once

#include "results/model.h"

enum { TRACE_LONGEST_TEXT = 4096, TRACE_MOST_TEXTS = 256 };

/* The calls of one region on one thread, in one execution of the command. */
struct track {
	uint64_t number;
	uint64_t pid, tid; /* 0 for the control FIFOs */
	const char *thread;
	struct strings path;
	enum scope scope;
	struct strings events; /* the names of those that it has values for */
	uint64_t last_start;
};

struct trace_call {
	uint64_t start, duration; /* nanoseconds, on CLOCK_MONOTONIC */
	const uint64_t *values;	  /* for the track's events */
};

struct trace_writer;

/* For the result's path plus ".trace". Nothing there changes until the commit. */
struct trace_writer *trace_writer_create(const char *result_path, struct error *error);
/* Gives the track its number. */
void trace_write_track(struct trace_writer *writer, struct track *track);
void trace_write_call(struct trace_writer *writer, struct track *track,
		      const struct trace_call *call);
/* Puts the trace in place and names it in the result, with a note if it is not whole. One that was
 * there stays: with ".old" added if `replace` is set, and else under its name. */
void trace_writer_commit(struct trace_writer *writer, bool replace, struct result *result);
void trace_writer_destroy(struct trace_writer *writer);

/* A track comes before its calls. `*state` is the visitor's own for that track, and is freed. */
struct trace_visitor {
	void (*track)(void *context, const struct track *track, void **state);
	void (*call)(void *context, const struct track *track, void *state,
		     const struct trace_call *call);
	void *context;
};

/* A new string: where the trace of the result at `result_path` is, or is once it has been replaced.
 */
char *trace_get_path(const struct result *result, const char *result_path, bool replaced);
/* Opens the trace of the result that was read from `result_path`, past its header. */
FILE *trace_open(const struct result *result, const char *result_path, struct error *error);
/* Fails where the file is damaged or cut short, after visiting all that came before. */
bool trace_read(FILE *file, const struct trace_visitor *visitor, struct error *error);
