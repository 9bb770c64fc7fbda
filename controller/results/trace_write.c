#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "results/trace.h"
#include "results/trace_format.h"

enum { BUFFER = 1 << 16, LONGEST_NUMBER = 10 };

struct trace_writer {
	struct file file;
	char *id;
	struct file_version earlier; /* of the file that had the name at the start */
	int failure;
	uint64_t tracks;
	size_t size;
	unsigned char bytes[BUFFER];
};

struct trace_writer *trace_writer_create(const char *result_path, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s.trace", result_path);
	struct trace_writer *writer = xcalloc(1, sizeof *writer);
	writer->file.keep_old = true;
	if (!file_open(&writer->file, path, error)) {
		trace_writer_destroy(writer);
		return NULL;
	}
	setbuf(writer->file.stream, NULL);
	writer->earlier = file_get_version(path);
	writer->file.replaces = &writer->earlier;
	writer->id = xasprintf("%" PRIx64 "-%x", clock_read(CLOCK_REALTIME), getpid());
	writer->size = (size_t)sprintf((char *)writer->bytes, TRACE_HEADER, writer->id);
	return writer;
}

/* Nothing follows a failure, and what came before it is kept, since that can be read. */
static void write_out(struct trace_writer *writer)
{
	if (!writer->failure &&
	    fwrite(writer->bytes, 1, writer->size, writer->file.stream) < writer->size) {
		writer->failure = errno;
		clearerr(writer->file.stream);
	}
	writer->size = 0;
}

static unsigned char *room_for(struct trace_writer *writer, size_t size)
{
	if (writer->size + size > BUFFER)
		write_out(writer);
	return writer->bytes + writer->size;
}

static unsigned char *encode(unsigned char *at, uint64_t number)
{
	for (; number > 0x7f; number >>= 7)
		*at++ = (unsigned char)(number | 0x80);
	*at++ = (unsigned char)number;
	return at;
}

static void put_number(struct trace_writer *writer, uint64_t number)
{
	writer->size = (size_t)(encode(room_for(writer, LONGEST_NUMBER), number) - writer->bytes);
}

static void put_text(struct trace_writer *writer, const char *text)
{
	size_t length = strnlen(text, TRACE_LONGEST_TEXT);
	put_number(writer, length);
	memcpy(room_for(writer, length), text, length);
	writer->size += length;
}

static void put_texts(struct trace_writer *writer, const struct strings *texts)
{
	put_number(writer, texts->count);
	EACH(text, *texts)
		put_text(writer, *text);
}

void trace_write_track(struct trace_writer *writer, struct track *track)
{
	track->number = ++writer->tracks;
	put_number(writer, TRACE_NEW_TRACK);
	put_number(writer, track->pid);
	put_number(writer, track->tid);
	put_number(writer, track->scope);
	put_text(writer, track->thread);
	put_texts(writer, &track->path);
	put_texts(writer, &track->events);
}

void trace_write_call(struct trace_writer *writer, struct track *track,
		      const struct trace_call *call)
{
	unsigned char *at = room_for(writer, (3 + track->events.count) * LONGEST_NUMBER);
	at = encode(at, track->number);
	at = encode(at, call->start - track->last_start);
	at = encode(at, call->duration);
	for (size_t i = 0; i < track->events.count; i++)
		at = encode(at, call->values[i]);
	writer->size = (size_t)(at - writer->bytes);
	track->last_start = call->start;
}

void trace_writer_commit(struct trace_writer *writer, bool replace, struct result *result)
{
	struct error error = { 0 };
	struct file *file = &writer->file;
	write_out(writer);
	if (!replace)
		writer->earlier = (struct file_version){};
	if (!file_commit(file, &error)) {
		result_note(result, "trace", NULL, 1, "%s", error.message);
		return;
	}
	result->trace = xstrdup(basename(file->path));
	properties_set(&result->settings, TRACE_ID, "%s", writer->id);
	if (writer->failure)
		result_note(result, "trace", result->trace, 1, "the trace ends early: %s",
			    strerror(writer->failure));
}

void trace_writer_destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	file_finish(&writer->file);
	free(writer->id);
	free(writer);
}
