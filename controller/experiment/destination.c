#include "experiment/destination.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/formats.h"
#include "report/table.h"
#include "results/json.h"

static void print_message(const char *message)
{
	AUTO_FREE char *printable = text_printable(message);
	fprintf(stderr, "perfroi: %s\n", printable);
}

bool destination_is_stream(const char *path)
{
	struct stat status;
	return !strcmp(path, "-") || text_starts_with(path, "/dev/std") ||
	       text_starts_with(path, "/dev/fd/") ||
	       (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

void make_directories(char *path)
{
	for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
}

static char *named_path(const struct job *job, const char *pattern, bool per_rank)
{
	bool shared = per_rank && job_has_other_ranks(job) && !strstr(pattern, "{rank}") &&
		      !destination_is_stream(pattern);
	AUTO_FREE char *own = shared ? path_insert_suffix(pattern, "{rank}") : xstrdup(pattern);
	char *path = job_expand(job, own);
	/* Nobody can make a directory beforehand whose name depends on the job. */
	if (strncmp(path, own, (size_t)(basename(own) - own)) != 0)
		make_directories(path);
	return path;
}

bool destination_init(struct destination *destination, const char *pattern, bool per_rank,
		      struct error *error)
{
	struct job *job = &destination->job;
	job_init(job);
	if (pattern) {
		destination->path = named_path(job, pattern, per_rank);
	} else if (per_rank && (job->ranked || *job->id)) {
		AUTO_FREE char *path = job_expand(job, job->ranked ? "perfroi.{job}.{rank}.json"
								   : "perfroi.{job}.json");
		destination->path = path_find_unused(path);
		destination->announces_path = true;
	} else {
		destination->path = xstrdup("perfroi.json");
		destination->keep_old = true;
		if ((destination->directory = opendir(".")))
			fcntl(dirfd(destination->directory), F_OFD_SETLK,
			      &(struct flock){ .l_type = F_RDLCK });
		destination_detect_concurrent_run(destination);
	}
	if (!destination->announces_path)
		destination->replaced = file_get_version(destination->path);
	destination->brief = per_rank && job_has_other_ranks(job);
	if (report_is_format_extension(destination->path))
		return fail(
			error,
			"-o %1$s: this command writes a result, in JSON; make %1$s from that with 'perfroi report -o'",
			destination->path);
	return destination_check(destination, error);
}

bool destination_check(const struct destination *destination, struct error *error)
{
	return file_check(destination->path, destination->keep_old, error);
}

bool destination_detect_concurrent_run(struct destination *destination)
{
	struct flock lock = { .l_type = F_WRLCK };
	return destination->has_concurrent_run |=
	       destination->directory &&
	       !fcntl(dirfd(destination->directory), F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

void destination_divert(struct destination *destination)
{
	if (!destination->replaced.inode || destination_is_stream(destination->path))
		return;
	AUTO_FREE char *earlier =
		TAKE(destination->path, path_insert_suffix(destination->path, "failed"));
	destination->keep_old = false;
	destination->replaced = file_get_version(destination->path);
	AUTO_FREE char *message =
		xasprintf("the run failed, so %s keeps the earlier result, and this one goes to %s",
			  earlier, destination->path);
	print_message(message);
}

bool destination_open(const struct destination *destination, struct file *file, struct error *error)
{
	*file = (struct file){ .keep_old = destination->keep_old,
			       .numbers_old = destination->has_concurrent_run,
			       .replaces = &destination->replaced };
	return file_open(file, destination->path, error);
}

bool destination_commit(struct destination *destination, struct file *file, struct error *error)
{
	if (!file_commit(file, error))
		return false;
	if (strcmp(file->path, destination->path) == 0)
		return true;
	AUTO_FREE char *message =
		xasprintf("%s was written during this run, so this result is in %s",
			  destination->path, file->path);
	if (!destination->announces_path)
		print_message(message);
	free(TAKE(destination->path, xstrdup(file->path)));
	return true;
}

static bool save(struct destination *destination, const struct result *result, struct error *error)
{
	CLEANUP(file_finish) struct file file = {};
	/* If the stream failed, the commit says so with the file's name. */
	return destination_open(destination, &file, error) &&
	       (result_write(result, file.stream, error) || ferror(file.stream)) &&
	       destination_commit(destination, &file, error);
}

static bool rescue(const struct result *result, struct error *error)
{
	const char *directories[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };
	struct error unused = { 0 };
	for (size_t i = 0; i < LENGTH(directories); i++) {
		if (!directories[i] || !*directories[i])
			continue;
		AUTO_FREE char *path = xasprintf("%s/perfroi-XXXXXX.json", directories[i]);
		AUTO_CLOSE int fd = mkostemps(path, strlen(".json"), O_CLOEXEC);
		if (fd < 0)
			continue;
		CLEANUP(destination_finish)
		struct destination copy = { xstrdup(path), .replaced = file_get_version(path) };
		if (save(&copy, result, &unused))
			return fail(error, "%s; the result is in %s instead", error->message, path);
		unlink(path);
	}
	result_write(result, stderr, &unused);
	return fail(error, "%s; the result is above, on standard error, instead", error->message);
}

static void announce(const struct destination *destination, const struct result *result)
{
	const struct job *job = &destination->job;
	AUTO_FREE char *path = text_printable(destination->path);
	if (!destination->brief)
		table_print(result, stderr);
	if (!destination->brief && destination->announces_path)
		fprintf(stderr, "perfroi: wrote %s\n", path);
	if (destination->brief && job->rank == 0 && !destination_is_stream(destination->path))
		fprintf(stderr,
			"perfroi: each rank writes a file, such as %s; 'perfroi merge' joins them\n",
			path);
}

bool destination_deliver(struct destination *destination, const struct result *result, bool quiet,
			 struct error *error)
{
	if (save(destination, result, error)) {
		if (!quiet)
			announce(destination, result);
		return true;
	}
	if (!quiet && !destination->brief)
		table_print(result, stderr);
	return rescue(result, error);
}

void destination_finish(struct destination *destination)
{
	free(TAKE(destination->path, NULL));
	if (destination->directory)
		closedir(TAKE(destination->directory, nullptr));
}
