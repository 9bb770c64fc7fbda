/* Where a result goes: named and checked before the work, and written whole after it. */
#pragma once

#include <dirent.h>

#include "base/file.h"
#include "experiment/job.h"

struct destination {
	char *path;
	struct job job;
	bool keep_old;	/* the file that is replaced stays as NAME.old */
	DIR *directory; /* of the default name; its read lock shows other runs that this one is
			   active */
	bool has_concurrent_run;      /* in `directory` */
	struct file_version replaced; /* the only file that the result may replace */
	bool announces_path;	      /* the user cannot know it */
	bool brief;		      /* one of many ranks, which would each print a table */
};

/* `pattern` is the value of -o, or NULL: `-` is standard output, and {rank}, {host} and {job} are
 * filled in. `per_rank` says that each rank of a job has a result and so needs a name of its own.
 */
bool destination_init(struct destination *destination, const char *pattern, bool per_rank,
		      struct error *error);
/* Checks again that the path is no input, for a caller that has read more files since. */
[[nodiscard]] bool destination_check(const struct destination *destination, struct error *error);
/* Whether another run that has the default name has been seen in the directory, now or at the
 * start. A file that the result replaces may then be such a run's, so it gets a number, and not
 * `.old`. */
bool destination_detect_concurrent_run(struct destination *destination);
/* For the result of a run that failed: if it would replace a file, it goes to NAME.failed.EXT. */
void destination_divert(struct destination *destination);
/* Opens the file that destination_deliver() would write, and commits it. Another run's result is
 * never replaced: the path then changes, and standard error says so. */
[[nodiscard]] bool destination_open(const struct destination *destination, struct file *file,
				    struct error *error);
[[nodiscard]] bool destination_commit(struct destination *destination, struct file *file,
				      struct error *error);
/* Writes the result, and then unless `quiet` prints its table to standard error. If the write
 * fails, the error says where the result was put instead. */
bool destination_deliver(struct destination *destination, const struct result *result, bool quiet,
			 struct error *error);
void destination_finish(struct destination *destination);

/* Whether the path is standard output, a FIFO or a device, and so no name for a file. */
bool destination_is_stream(const char *path);
/* Makes each directory that a slash follows. What fails is for the caller's next check to find. */
void make_directories(char *path);
