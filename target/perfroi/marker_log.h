/* PERFROI_LOG: the order of the boundaries, by which an importer names a simulator's dumps. */
#ifndef PERFROI_MARKER_LOG_H
#define PERFROI_MARKER_LOG_H

#include "marker_state.h"

/* Keeps lines and switches in the order of their marks. A signal handler that interrupts the holder
 * goes ahead without the lock, and gets 0. */
static inline int perfroi_log_lock(struct perfroi_dialects *state)
{
	while (state->log || (state->chosen & PERFROI_SWITCHES)) {
		int *holder = NULL;
		if (__atomic_compare_exchange_n(&state->holder, &holder, &errno, 0,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return 1;
		if (holder == &errno)
			break;
		PERFROI_SYSCALL(sched_yield, 0);
	}
	return 0;
}

static inline void perfroi_log_unlock(struct perfroi_dialects *state, int locked)
{
	if (locked)
		__atomic_store_n(&state->holder, (int *)NULL, __ATOMIC_RELEASE);
}

/* The file is open only for the moment, so that the program's descriptors stay its own. */
static inline void perfroi_log_flush(struct perfroi_dialects *state)
{
	size_t done = 0, logged = __atomic_load_n(&state->logged, __ATOMIC_RELAXED);
	long fd = 2;
	if (!logged)
		return;
	if (state->log_path)
		fd = perfroi_marker_open(state->log_path,
					 PERFROI_O_WRONLY | PERFROI_O_APPEND | PERFROI_O_CREAT);
	do { /* again if a signal handler has added lines */
		perfroi_marker_write(fd, state->log + done, logged - done);
		done = logged;
	} while (!__atomic_compare_exchange_n(&state->logged, &logged, 0, 0, __ATOMIC_ACQ_REL,
					      __ATOMIC_ACQUIRE));
	if (state->log_path && fd >= 0)
		PERFROI_SYSCALL(close, fd);
}

static inline void perfroi_log_add(struct perfroi_dialects *state, const char *verb,
				   const struct perfroi_line *rest)
{
	struct perfroi_line line;
	if (!state->log)
		return;
	perfroi_line_start(&line, "perfroi-log: ");
	perfroi_line_add(&line, verb);
	perfroi_line_add(&line, rest->text);
	perfroi_line_put(&line, '\n');
	if (state->logged + 2 * sizeof line.text <= PERFROI_LOG_BYTES)
		memcpy(state->log +
			       __atomic_fetch_add(&state->logged, line.length, __ATOMIC_ACQ_REL),
		       line.text, line.length);
}

/* Empties the file, unless its name starts with `+`; the programs that this one starts get that
 * form, with a full path, so that they add to it. */
static inline int perfroi_log_create(struct perfroi_dialects *state, const char *name)
{
	enum { perfroi_longest = 4096 };
	int adding = *name == '+';
	long fd = perfroi_marker_open(name += adding, PERFROI_O_WRONLY | PERFROI_O_CREAT |
							      (adding ? 0 : PERFROI_O_TRUNC));
	size_t length = strlen(name);
	char *setting = (char *)calloc(perfroi_longest + length + 3, 1);
	if (fd >= 0)
		PERFROI_SYSCALL(close, fd);
	if (fd < 0 || !setting) {
		free(setting);
		return 0;
	}
	*setting = '+';
	if (*name != '/' && PERFROI_SYSCALL(getcwd, setting + 1, perfroi_longest) > 0)
		setting[strlen(setting)] = '/';
	memcpy(setting + strlen(setting), name, length + 1);
	perfroi_marker_setenv(PERFROI_LOG_VARIABLE, setting, 1);
	state->log_path = setting + 1;
	return 1;
}

static inline void perfroi_log_start(struct perfroi_dialects *state, const char *name)
{
	struct perfroi_line line;
	unsigned row = 0, dialect, left = state->chosen;
	const char *word;
	if (strcmp(name, "-") != 0 && strcmp(name, "stderr") != 0 &&
	    strcmp(name, "/dev/stderr") != 0 && !perfroi_log_create(state, name)) {
		perfroi_marker_warn("PERFROI_LOG: cannot write to ", name, PERFROI_TERMINATED,
				    "; the log follows here");
	}
	perfroi_line_start(&line, left ? "" : "perfroi");
	while ((word = perfroi_dialect_row(row++, &dialect)))
		if (left & dialect) {
			perfroi_line_add(&line, word);
			perfroi_line_add(&line, (left &= ~dialect) ? "," : "");
		}
	state->log = (char *)malloc(PERFROI_LOG_BYTES);
	perfroi_log_add(state, "markers ", &line);
	perfroi_log_flush(state);
}

#endif
