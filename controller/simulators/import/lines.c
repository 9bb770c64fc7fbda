#include "simulators/import/lines.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/utf8.h"

enum { CHUNK = 128 << 10 };

#ifdef HAVE_ZLIB
#include <zlib.h>

#include "base/input_files.h"

/* zlib passes a file that is not compressed straight through. */
static void *file_open(int fd)
{
	return must(gzdopen(fd, "rb"));
}

static size_t file_read(struct lines *lines)
{
	int status, count = gzread(lines->file, lines->end, CHUNK);
	const char *cause = gzerror(lines->file, &status);
	lines->stream_cut = status == Z_BUF_ERROR;
	if (count < 0 && !lines->stream_cut)
		lines->failed = !fail(&lines->error, "cannot read %s%s", lines->path,
				      strchrnul(cause, '>') + !!strchr(cause, '>'));
	return count < 0 ? 0 : count;
}

#define file_close gzclose
#else
static void *file_open(int fd)
{
	return must(fdopen(fd, "r"));
}

static size_t file_read(struct lines *lines)
{
	size_t count = fread(lines->end, 1, CHUNK, lines->file);
	if (ferror(lines->file))
		lines->failed = !fail(&lines->error, "cannot read %s: %m", lines->path);
	else if (!lines->number && count >= 2 && !memcmp(lines->end, "\x1f\x8b", 2))
		lines->failed = !fail(&lines->error,
				      "%s is gzipped, and this perfroi was built without zlib; "
				      "pipe it through zcat and import '-'",
				      lines->path);
	return count;
}

#define file_close fclose
#endif

bool lines_init(struct lines *lines, const char *path, struct error *error)
{
	bool standard = strcmp(path, "-") == 0;
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail(error, "cannot open %s: %m", path);
	input_files_add(path);
	*lines = (struct lines){ .path = standard ? "standard input" : path,
				 .file = file_open(fd),
				 .buffer = xcalloc(LONGEST_LINE + CHUNK + 1, 1) };
	lines->start = lines->end = lines->buffer;
	return true;
}

/* Reads until the buffer holds a whole line, and gives its end; NULL if none is left. */
static char *refill(struct lines *lines)
{
	size_t held = lines->end - lines->start;
	lines->start = memmove(lines->buffer, lines->start, held);
	lines->end = lines->start + held;
	while (!lines->ended) {
		char *fresh = lines->end;
		if (fresh - lines->start > LONGEST_LINE)
			lines->failed =
				!fail(&lines->error, "%s:%llu: a line is longer than %d MiB",
				      lines->path, lines->number + 1ULL, LONGEST_LINE >> 20);
		else
			lines->end += file_read(lines);
		lines->ended = lines->end == fresh || lines->failed;
		char *newline = memchr(fresh, '\n', lines->end - fresh);
		if (newline && !lines->failed)
			return newline;
	}
	if (!lines->number && lines->end > lines->start &&
	    memchr(lines->start, '\r', lines->end - lines->start - 1) && !lines->failed)
		lines->failed =
			!fail(&lines->error, "%s has CRs but no LF to end its lines", lines->path);
	bool unfinished = lines->start < lines->end && !lines->failed;
	lines->cut |= unfinished || lines->stream_cut;
	return unfinished ? lines->end++ : NULL;
}

char *lines_next(struct lines *lines)
{
	if (TAKE(lines->again, false))
		return lines->line;
	if (lines->failed)
		return NULL;
	char *end = memchr(lines->start, '\n', lines->end - lines->start);
	if (!end && !(end = refill(lines)))
		return NULL;
	char *line = TAKE(lines->start, end + 1);
	while (end > line && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
		end--;
	*end = 0;
	if (!lines->number++)
		line += utf8_mark_size(line, end - line);
	lines->length = end - line;
	return lines->line = line;
}

void lines_unread(struct lines *lines)
{
	lines->again = true;
}

void lines_finish(struct lines *lines)
{
	if (lines->file)
		file_close(lines->file);
	free(lines->buffer);
	free(lines->truncated);
	*lines = (struct lines){ 0 };
}
