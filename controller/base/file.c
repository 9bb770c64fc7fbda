#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/input_files.h"
#include "base/text.h"

const char *path_get_extension(const char *path)
{
	const char *name = basename(path), *dot = strrchr(name, '.');
	return dot && dot != name ? dot + 1 : nullptr;
}

char *path_insert_suffix(const char *path, const char *suffix)
{
	const char *extension = path_get_extension(path);
	const char *end = extension ? extension - 1 : strchr(path, 0);
	return xasprintf("%.*s.%s%s", (int)(end - path), path, suffix, end);
}

char *path_find_unused(const char *path)
{
	char *unused = xstrdup(path);
	for (unsigned number = 2; !lstat(unused, &(struct stat){}); number++) {
		AUTO_FREE char *suffix = xasprintf("%u", number);
		free(TAKE(unused, path_insert_suffix(path, suffix)));
	}
	return unused;
}

struct file_version file_get_version(const char *path)
{
	struct stat status;
	return stat(path, &status)
		       ? (struct file_version){}
		       : (struct file_version){ status.st_dev, status.st_ino, status.st_mtim };
}

bool file_version_equals(const struct file_version *a, const struct file_version *b)
{
	return a->device == b->device && a->inode == b->inode &&
	       a->modified.tv_sec == b->modified.tv_sec &&
	       a->modified.tv_nsec == b->modified.tv_nsec;
}

/* Some file systems have no hard links, and others cannot rename without replacing. */
bool file_rename_new(const char *from, const char *to)
{
	return !renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) ||
	       (errno == EINVAL && !link(from, to) && !unlink(from));
}

static bool cannot_write(const char *path, struct error *error)
{
	return fail(error, "cannot write %s: %m", strcmp(path, "-") ? path : "standard output");
}

static bool is_writable(int fd)
{
	int flags = fcntl(fd, F_GETFL);
	errno = EBADF;
	return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	return xasprintf("%.*s%s", slash && *name != '/' ? (int)(slash + 1 - path) : 0, path, name);
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. Gives NULL for a link
 * that stands for an open descriptor. */
static char *follow_links(const char *path)
{
	AUTO_FREE char *at = xstrdup(path);
	char link[PATH_MAX];
	for (ssize_t length, hops = 0;
	     hops < 40 && (length = readlink(at, link, sizeof link - 1)) > 0; hops++) {
		if (text_starts_with(at, "/proc/") || text_starts_with(at, "/dev/fd/"))
			return NULL;
		link[length] = 0;
		AUTO_FREE char *before = at;
		at = beside(before, link);
	}
	return TAKE(at, NULL);
}

/* Whether the descriptor's lock was free, and the path still leads to its file. */
static bool claim(int fd, const char *path, bool without_locks)
{
	struct stat opened, named;
	return (!flock(fd, LOCK_EX | LOCK_NB) || (without_locks && errno != EWOULDBLOCK)) &&
	       !fstat(fd, &opened) && !lstat(path, &named) && opened.st_ino == named.st_ino;
}

/* Removes a temporary file whose writer was killed. False if there is none to look at. */
static bool sweep(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && claim(fd, path, false))
		unlink(path);
	return fd >= 0;
}

/* Temporary files are numbered from 0 and locked while in use, so that the next writer finds what a
 * killed one left without listing the directory. Locks may not reach other hosts. */
static char *temporary_name(const char *target, unsigned number)
{
	struct utsname host;
	uname(&host);
	AUTO_FREE char *node = text_replace(host.nodename, "/", "_");
	AUTO_FREE char *name = xasprintf(".perfroi-%s-%u-%u", node, geteuid(), number);
	return beside(target, name);
}

static bool make_temporary(struct file *file)
{
	unsigned number = 0;
	while (!file->stream) {
		AUTO_FREE char *path = temporary_name(file->target, number++);
		sweep(path);
		AUTO_CLOSE int fd =
			open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
		if (fd < 0 && errno != EEXIST)
			return false;
		if (fd >= 0 && claim(fd, path, true)) {
			file->stream = must(fdopen(TAKE(fd, -1), "w"));
			file->temporary = TAKE(path, NULL);
		}
	}
	/* Killed writers may have had later numbers too. */
	for (bool more = true; more;) {
		AUTO_FREE char *path = temporary_name(file->target, number++);
		more = sweep(path);
	}
	return true;
}

bool file_open_unnamed(struct file *file, const char *directory)
{
	file->target = xasprintf("%s/", directory);
	return make_temporary(file);
}

void file_sweep(const char *directory)
{
	AUTO_FREE char *inside = xasprintf("%s/", directory);
	DIR *listing = opendir(directory);
	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (!text_starts_with(entry->d_name, ".perfroi-"))
			continue;
		const char *number = strrchr(entry->d_name, '-') + 1;
		AUTO_FREE char *path = temporary_name(inside, (unsigned)strtoul(number, NULL, 10));
		sweep(path);
	}
	closedir(listing);
}

/* Opens a temporary file, or leaves `stream` NULL if the path is to be written in place. */
static bool prepare(struct file *file, const char *path, struct error *error)
{
	struct stat old;
	file->path = xstrdup(path);
	if (!*path)
		return fail(error, "the name of the output file is empty");
	if (!strcmp(path, "-"))
		return is_writable(STDOUT_FILENO) || cannot_write(path, error);
	AUTO_FREE char *backup = xasprintf("%s.old", path);
	if (!input_files_check_output(path, error) ||
	    (file->keep_old && !input_files_check_output(backup, error)))
		return false;
	bool exists = stat(path, &old) == 0;
	if (exists && S_ISDIR(old.st_mode))
		return fail(error, "cannot write %s: it is a directory; name a file in it", path);
	if (exists ? faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 : errno != ENOENT)
		return cannot_write(path, error);
	if ((exists && !S_ISREG(old.st_mode)) || !(file->target = follow_links(path)))
		return true;

	if (!make_temporary(file))
		return fail(error, "cannot write %s: %s: %m", path,
			    errno == ENOENT ? "its directory is missing"
					    : "no file can be made in its directory");
	/* Some file systems have neither owners nor modes, and only root may give a file away. */
	if (exists && fchown(fileno(file->stream), old.st_uid, old.st_gid) != 0)
		errno = 0;
	if (exists)
		fchmod(fileno(file->stream), old.st_mode & ACCESSPERMS);
	return true;
}

bool file_check(const char *path, bool keep_old, struct error *error)
{
	CLEANUP(file_finish) struct file file = { .keep_old = keep_old };
	return prepare(&file, path, error);
}

bool file_open(struct file *file, const char *path, struct error *error)
{
	if (!prepare(file, path, error))
		return false;
	if (!file->stream)
		file->stream = strcmp(path, "-") ? fopen(path, "ae") : stdout;
	return file->stream || cannot_write(path, error);
}

/* Takes a file that could not be put in place out of the way of the next writer's sweep. */
static bool keep_aside(const char *whole, struct error *error)
{
	AUTO_FREE char *kept = xasprintf("%s.kept-%d", whole, getpid());
	return fail(error, "%s; the new file is %s", error->message,
		    rename(whole, kept) == 0 ? kept : whole);
}

static bool close_stream(struct file *file)
{
	FILE *stream = TAKE(file->stream, NULL);
	bool whole = fflush(stream) == 0 && !ferror(stream);
	return (stream == stdout || fclose(stream) == 0) && whole;
}

/* Renames `from` to the first unused name that `path` gives, and returns that as a new string. A
 * null pointer, with errno set, on failure. */
static char *rename_to_unused(const char *from, const char *path)
{
	while (true) {
		AUTO_FREE char *unused = path_find_unused(path);
		/* The plain rename is for a file system that has neither way to refuse a
		 * replacement. */
		if (file_rename_new(from, unused) || (errno != EEXIST && !rename(from, unused)))
			return TAKE(unused, nullptr);
		if (errno != EEXIST)
			return nullptr;
	}
}

static bool keep_replaced_file(const struct file *file, struct error *error)
{
	AUTO_FREE char *backup = file->numbers_old ? rename_to_unused(file->target, file->path)
						   : xasprintf("%s.old", file->path);
	return (backup && (file->numbers_old || !rename(file->target, backup))) ||
	       errno == ENOENT ||
	       fail(error, "cannot keep %s as %s: %m", file->path, backup ?: "a numbered file");
}

static bool publish(struct file *file, const char *temporary, struct error *error)
{
	/* Of the writers that saw this version, only the first to lock it replaces it. The lock is
	 * not flock()'s, which the user's own flock(1) may hold. */
	AUTO_CLOSE int lock =
		file->replaces ? open(file->target, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	if (lock >= 0)
		fcntl(lock, F_OFD_SETLKW, &(struct flock){ .l_type = F_WRLCK });
	const struct file_version current = file_get_version(file->target);
	const bool replaceable =
		!file->replaces || (current.inode && file_version_equals(&current, file->replaces));
	if (replaceable && file->keep_old && !keep_replaced_file(file, error))
		return false;
	if (!file->replaces || (replaceable && !file->keep_old))
		return !rename(temporary, file->target) ||
		       fail(error, "cannot replace %s: %m", file->path);
	AUTO_FREE char *path = rename_to_unused(temporary, file->target);
	if (!path)
		return fail(error, "cannot replace %s: %m", file->path);
	if (strcmp(path, file->target) != 0)
		free(TAKE(file->path, xstrdup(path)));
	return true;
}

bool file_commit(struct file *file, struct error *error)
{
	/* The lock must outlast the stream, whose closing may be what reports a full disk. */
	AUTO_CLOSE int lock =
		file->temporary ? fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0) : -1;
	if (file->temporary && lock < 0)
		return cannot_write(file->path, error);
	AUTO_FREE char *whole = TAKE(file->temporary, NULL);
	if (!close_stream(file)) {
		cannot_write(file->path, error);
		if (whole)
			unlink(whole);
		return false;
	}
	return !whole || publish(file, whole, error) || keep_aside(whole, error);
}

void file_finish(struct file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	if (file->stream && file->stream != stdout)
		fclose(file->stream);
	free(file->path);
	free(file->target);
	free(file->temporary);
	*file = (struct file){ 0 };
}
