/* Output that is written whole or not at all.
 *
 * A regular file is replaced by renaming a finished one over it, through any symbolic links and
 * with its permissions kept. `-` is standard output; devices, FIFOs and /dev/fd/N are written in
 * place. */
#pragma once

#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#include "base/error.h"

/* Tells a file from a later one at the same path. All zeroes stand for no file. */
struct file_version {
	dev_t device;
	ino_t inode;
	struct timespec modified;
};

struct file_version file_get_version(const char *path);
bool file_version_equals(const struct file_version *a, const struct file_version *b);

/* CLEANUP(file_finish) struct file file = { 0 }; file_open(), write to `stream`, file_commit(). */
struct file {
	FILE *stream;
	bool keep_old;	  /* a file that is replaced stays as NAME.old */
	bool numbers_old; /* with `keep_old`: as NAME.2.EXT or the like, which replaces no file */
	/* If set, only this version is replaced. Where another writer's file is at the path, the
	 * commit takes the first free name of NAME.2.EXT, NAME.3.EXT..., and changes `path` to it.
	 */
	const struct file_version *replaces;
	char *path, *target, *temporary;
};

/* Whether the path could be written now, and is no input of this process. Changes nothing, and does
 * not wait for a FIFO's reader. */
bool file_check(const char *path, bool keep_old, struct error *error);
bool file_open(struct file *file, const char *path, struct error *error);
/* Reports any write that failed, in which case what was at the path is still there. */
bool file_commit(struct file *file, struct error *error);
/* Discards what was not committed. */
void file_finish(struct file *file);

/* Makes only the `temporary` file, for a caller that moves it itself. False with errno set. */
bool file_open_unnamed(struct file *file, const char *directory);
/* Removes every temporary file there whose writer was killed. A writer finds only the first few. */
void file_sweep(const char *directory);
/* Like rename(), but fails with EEXIST if `to` exists. */
bool file_rename_new(const char *from, const char *to);

/* The extension of the path's last component, without its dot; a null pointer if it has none. */
const char *path_get_extension(const char *path);
/* A new string: "out.json" and "3" give "out.3.json". */
[[nodiscard]] char *path_insert_suffix(const char *path, const char *suffix);
/* A new string: `path` or, if that exists, the first free one of NAME.2.EXT, NAME.3.EXT... */
[[nodiscard]] char *path_find_unused(const char *path);
