#include "daemon/archive.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/log.h"
#include "results/json.h"

struct archive *archive_create(const char *directory)
{
	struct archive *archive = mmap(NULL, sizeof *archive, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(archive == MAP_FAILED ? NULL : archive);
	archive->directory = directory;
	return archive;
}

/* A program may call itself anything. */
static char *stem_of(const struct result *result)
{
	char *stem = xasprintf("%s.%s", properties_get(&result->settings, "program"),
			       properties_get(&result->settings, "pid"));
	for (char *c = stem; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == stem || !strchr(".-+", *c)))
			*c = '_';
	return stem;
}

/* Unlike base/file.h, this follows no link: the target chose the name, and not the user. */
static bool publish(struct archive *archive, const char *whole, const struct result *result)
{
	if (*archive->name) {
		AUTO_FREE char *path = xasprintf("%s/%s", archive->directory, archive->name);
		return !rename(whole, path);
	}
	AUTO_FREE char *stem = stem_of(result);
	for (unsigned attempt = 1;; attempt++) {
		AUTO_FREE char *name = attempt == 1 ? xasprintf("%s.json", stem)
						    : xasprintf("%s.%u.json", stem, attempt);
		AUTO_FREE char *path = xasprintf("%s/%s", archive->directory, name);
		if (file_rename_new(whole, path))
			return snprintf(archive->name, sizeof archive->name, "%s", name) > 0;
		if (errno != EEXIST)
			return false;
	}
}

/* What replaces an earlier checkpoint is on the disk first. Some file systems say that they are
 * full only at a close, and the stream must stay open to keep its lock. */
static bool store(struct archive *archive, const struct result *result)
{
	CLEANUP(file_finish) struct file file = { 0 };
	if (file_open_unnamed(&file, archive->directory) &&
	    result_write(result, file.stream, &archive->failure) && !fflush(file.stream) &&
	    !(*archive->name ? fsync(fileno(file.stream)) : close(dup(fileno(file.stream)))) &&
	    publish(archive, file.temporary, result)) {
		free(TAKE(file.temporary, NULL));
		*archive->failure.message = 0;
		return true;
	}
	AUTO_FREE char *stem = stem_of(result);
	return fail(&archive->failure, "cannot write the result of %s in %s: %m", stem,
		    archive->directory);
}

bool archive_save(struct archive *archive, const struct result *result)
{
	bool failed_before = *archive->failure.message;
	bool saved = store(archive, result);
	if (!saved && !failed_before)
		log_line("%s; trying again at each checkpoint", archive->failure.message);
	return saved;
}

bool archive_conclude(struct archive *archive, const struct result *result)
{
	const char *temporaries = getenv("TMPDIR");
	struct archive spare = { temporaries && *temporaries == '/' ? temporaries : "/var/tmp" };
	bool saved = store(archive, result);
	umask(S_IRWXG | S_IRWXO); /* others can look where the spare goes */
	if (saved)
		log_line("wrote %s/%s", archive->directory, archive->name);
	else if (store(&spare, result))
		log_line("%s; it is in %s/%s instead", archive->failure.message, spare.directory,
			 spare.name);
	else
		log_line("%s; what came after its last checkpoint is lost",
			 archive->failure.message);
	return saved;
}
