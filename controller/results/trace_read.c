#include <stdlib.h>
#include <string.h>

#include "results/trace.h"
#include "results/trace_format.h"

struct known_track {
	struct track track;
	void *state;
};

struct tracks {
	struct known_track *items;
	size_t count;
};

char *trace_get_path(const struct result *result, const char *result_path, bool replaced)
{
	return xasprintf("%.*s%s%s", (int)(basename(result_path) - result_path), result_path,
			 result->trace, replaced ? ".old" : "");
}

/* A result that was kept as NAME.old has its trace in NAME.trace.old. */
FILE *trace_open(const struct result *result, const char *result_path, struct error *error)
{
	const char *id = properties_get(&result->settings, TRACE_ID);
	if (!result->trace || !id) {
		fail(error, "%s has no trace; record one with 'perfroi run --trace'", result_path);
		return NULL;
	}
	AUTO_FREE char *expected = xasprintf(TRACE_HEADER, id);
	for (int old = 1; old >= 0; old--) {
		AUTO_FREE char *path = trace_get_path(result, result_path, old);
		AUTO_FCLOSE FILE *file = fopen(path, "re");
		char header[128];
		if (!file)
			fail(error, "cannot read the trace %s: %m", path);
		else if (!fgets(header, sizeof header, file) || strcmp(header, expected) != 0)
			fail(error, "%s is not the trace of %s: a later run may have replaced it",
			     path, result_path);
		else
			return TAKE(file, NULL);
	}
	return NULL;
}

static bool get_number(FILE *file, uint64_t *number)
{
	*number = 0;
	for (int shift = 0, byte; shift < 64 && (byte = getc_unlocked(file)) != EOF; shift += 7) {
		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

static char *get_text(FILE *file)
{
	char text[TRACE_LONGEST_TEXT];
	uint64_t length;
	return get_number(file, &length) && length <= sizeof text &&
			       fread(text, 1, length, file) == length
		       ? xstrndup(text, length)
		       : NULL;
}

static bool get_texts(FILE *file, struct strings *texts)
{
	uint64_t count;
	if (!get_number(file, &count) || count > TRACE_MOST_TEXTS)
		return false;
	for (char *text; count && (text = get_text(file)); count--)
		strings_take(texts, text);
	return !count;
}

static bool read_track(FILE *file, struct tracks *tracks, const struct trace_visitor *visitor)
{
	struct known_track *known = APPEND(*tracks);
	struct track *track = &known->track;
	uint64_t scope;
	track->number = tracks->count;
	if (!get_number(file, &track->pid) || !get_number(file, &track->tid) ||
	    !get_number(file, &scope) || scope > SCOPE_PROCESS ||
	    !(track->thread = get_text(file)) || !get_texts(file, &track->path) ||
	    !track->path.count || !get_texts(file, &track->events))
		return false;
	track->scope = scope;
	visitor->track(visitor->context, track, &known->state);
	return true;
}

static bool read_call(FILE *file, struct known_track *known, const struct trace_visitor *visitor)
{
	uint64_t values[TRACE_MOST_TEXTS];
	struct trace_call call = { .values = values };
	if (!get_number(file, &call.start) || !get_number(file, &call.duration))
		return false;
	for (size_t i = 0; i < known->track.events.count; i++)
		if (!get_number(file, &values[i]))
			return false;
	call.start = known->track.last_start += call.start;
	visitor->call(visitor->context, &known->track, known->state, &call);
	return true;
}

static void tracks_finish(struct tracks *tracks)
{
	EACH(known, *tracks) {
		free((char *)known->track.thread);
		strings_finish(&known->track.path);
		strings_finish(&known->track.events);
		free(known->state);
	}
	free(tracks->items);
}

bool trace_read(FILE *file, const struct trace_visitor *visitor, struct error *error)
{
	CLEANUP(tracks_finish) struct tracks tracks = { 0 };
	for (int next; (next = getc_unlocked(file)) != EOF;) {
		uint64_t number;
		ungetc(next, file);
		if (!get_number(file, &number) || number > tracks.count ||
		    !(number == TRACE_NEW_TRACK
			      ? read_track(file, &tracks, visitor)
			      : read_call(file, &tracks.items[number - 1], visitor)))
			return fail(error, "the trace is %s at byte %ld",
				    feof(file) ? "cut short" : "damaged", ftell(file));
	}
	return !ferror(file) || fail(error, "cannot read the trace: %m");
}
