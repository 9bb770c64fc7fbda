/* How to start a program under QEMU. It needs only libc, since the plugin links it. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "simulators/machine.h"

/* What the runner tells the plugin. */
struct guest_setup {
	int machine; /* ELF's number for the architecture */
	bool caches;
	struct geometry levels[LEVELS];
	char qemu[PATH_MAX], plugin[2 * PATH_MAX], sysroot[PATH_MAX]; /* QEMU's words for them */
	bool loaded, started;					      /* the plugin's answers */
};

struct guest {
	int machine; /* 0 if it is not a 64-bit little-endian ELF program, nor its script */
	char loader[PATH_MAX]; /* empty for a static program */
	/* For a script, its first line cut into these two, of which the second may be NULL. */
	char *interpreter, *argument, line[256];
};

/* False with errno set if the file, or a script's interpreter, cannot be run. */
bool guest_inspect(struct guest *guest, const char *path);

enum { GUEST_MORE_WORDS = 12 };
/* Fills `words`, which has room for those of `argv` and GUEST_MORE_WORDS, with borrowed ones. */
void guest_command(const struct guest *guest, const struct guest_setup *setup, const char *path,
		   char *const *argv, const char **words);
