/* A trace in Chrome's JSON format, which Perfetto opens: a slice for each call. */
#include "results/trace.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/digits.h"
#include "report/view.h"
#include "results/json.h"
#include "results/order.h"
#include "results/remarks.h"

/* From the start of one slice to the end of another, with no shallower one since. */
struct stretch {
	size_t depth;
	uint64_t start, end;
};

struct thread {
	uint64_t pid, tid;
	ARRAY(struct stretch) drawn; /* in order of time, and so of depth */
};

struct printer {
	const struct result *result;
	const struct view *view;
	FILE *out;
	struct strings keys; /* in JSON, for each of the result's events */
	void *threads;
	uint64_t strays;
};

struct shown_track {
	struct thread *thread;
	int events[TRACE_MOST_TEXTS]; /* in the result, or -1 where the view leaves one out */
	char fields[];		      /* those that each of its slices repeats */
};

static int order_threads(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;
	return ORDER(a->pid, b->pid) ?: ORDER(a->tid, b->tid);
}

static void thread_destroy(void *thread)
{
	free(((struct thread *)thread)->drawn.items);
	free(thread);
}

static struct thread *thread_of(struct printer *printer, const struct track *track)
{
	struct thread *new = xcalloc(1, sizeof *new);
	*new = (struct thread){ track->pid, track->tid };
	struct thread *kept =
		*(struct thread **)must(tsearch(new, &printer->threads, order_threads));
	if (kept != new)
		free(new);
	return kept;
}

static void name_thread(const struct track *track, FILE *out)
{
	AUTO_FREE char *name = json_quoted(track->thread);
	for (int process = 0; process <= (track->pid == track->tid); process++)
		fprintf(out,
			",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64
			",\"args\":{\"name\":%s}}",
			process ? "process" : "thread", track->pid, track->tid, name);
}

static void on_track(void *context, const struct track *track, void **state)
{
	struct printer *printer = context;
	const struct result *result = printer->result;
	if (!view_admits(printer->view, &track->path))
		return;
	AUTO_FREE char *name = json_quoted(track->path.items[track->path.count - 1]);
	AUTO_FREE char *fields =
		xasprintf("\"name\":%s,\"cat\":\"%s\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, name,
			  scope_names[track->scope], track->pid, track->tid);
	struct shown_track *shown = *state = xcalloc(1, sizeof *shown + strlen(fields) + 1);
	memcpy(shown->fields, fields, strlen(fields) + 1);
	shown->thread = thread_of(printer, track);
	if (!shown->thread->drawn.count)
		name_thread(track, printer->out);
	/* By name alone: by its meaning, an event that was left out would pass for another. */
	for (size_t i = 0; i < track->events.count; i++) {
		int event = result_find_event(result, track->events.items[i]);
		bool same = event >= 0 &&
			    !strcmp(result->events.items[event].name, track->events.items[i]);
		shown->events[i] = same ? event : -1;
	}
}

/* Whether the call holds all of its thread's slices that it touches. A task's may not, since its
 * running time is drawn in one piece. Calls come in the order of their ends. */
static bool nests(struct thread *thread, struct stretch call)
{
	const struct stretch *drawn = thread->drawn.items;
	size_t count = thread->drawn.count;
	/* But those that never closed end together, and come outermost first. */
	if (count && drawn[count - 1].depth < call.depth && drawn[count - 1].end == call.end)
		return drawn[count - 1].start <= call.start;
	bool fits = true;
	for (size_t i = count; fits && i-- && drawn[i].end > call.start;)
		fits = drawn[i].depth > call.depth && drawn[i].start >= call.start &&
		       drawn[i].end <= call.end;
	size_t kept = count;
	while (kept && drawn[kept - 1].depth >= call.depth)
		kept--;
	if (kept < count) {
		thread->drawn.items[kept] = (struct stretch){
			call.depth, fits ? MIN(drawn[kept].start, call.start) : drawn[kept].start,
			fits ? call.end : drawn[count - 1].end
		};
		thread->drawn.count = kept + 1;
	} else if (fits) {
		*APPEND(thread->drawn) = call;
	}
	return fits;
}

static void put_microseconds(const char *key, uint64_t nanoseconds, FILE *out)
{
	fputs_unlocked(key, out);
	digits_print(nanoseconds / 1000, 1, out);
	putc_unlocked('.', out);
	digits_print(nanoseconds % 1000, 3, out);
}

static void put_counts(const struct printer *printer, const struct track *track,
		       const struct shown_track *shown, const uint64_t *values)
{
	FILE *out = printer->out;
	const char *separator = "";
	fputs_unlocked(",\"args\":{", out);
	for (size_t i = 0; i < track->events.count; i++) {
		if (shown->events[i] < 0)
			continue;
		const struct quantity *event = &printer->result->events.items[shown->events[i]];
		fputs_unlocked(TAKE(separator, ","), out);
		fputs_unlocked(printer->keys.items[shown->events[i]], out);
		putc_unlocked(':', out);
		if (event->scale)
			fprintf(out, "%.15g", quantity_amount(event, (double)values[i]));
		else
			digits_print(values[i], 1, out);
	}
	fputs_unlocked("}}", out);
}

/* Viewers drop a slice that crosses another of its thread, so such a call is an asynchronous one.
 */
static void on_call(void *context, const struct track *track, void *state,
		    const struct trace_call *call)
{
	struct printer *printer = context;
	const struct shown_track *shown = state;
	FILE *out = printer->out;
	uint64_t end = call->start + call->duration;
	if (!shown)
		return;
	bool nested = nests(shown->thread, (struct stretch){ track->path.count, call->start, end });
	if (nested)
		fputs_unlocked(",\n{\"ph\":\"X\",", out);
	else
		fprintf(out, ",\n{\"ph\":\"b\",\"id\":%" PRIu64 ",", ++printer->strays);
	fputs_unlocked(shown->fields, out);
	put_microseconds(",\"ts\":", call->start, out);
	if (nested)
		put_microseconds(",\"dur\":", call->duration, out);
	put_counts(printer, track, shown, call->values);
	if (nested)
		return;
	fprintf(out, ",\n{\"ph\":\"e\",\"id\":%" PRIu64 ",%s", printer->strays, shown->fields);
	put_microseconds(",\"ts\":", end, out);
	fputc('}', out);
}

bool report_trace(const struct result *result, const struct view *view, FILE *out,
		  struct error *error)
{
	AUTO_FCLOSE FILE *file = trace_open(result, view->input, error);
	if (!file)
		return false;
	struct printer printer = { result, view, out };
	EACH(event, result->events) {
		AUTO_FREE char *title = quantity_title(event);
		AUTO_FREE char *key = event->unit ? xasprintf("%s (%s)", title, event->unit) : NULL;
		strings_take(&printer.keys, json_quoted(key ?: title));
	}
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
	      "{\"ph\":\"M\",\"name\":\"perfroi\",\"pid\":0,\"tid\":0,\"args\":{}}",
	      out);
	struct error damage = { 0 };
	bool whole =
		trace_read(file, &(struct trace_visitor){ on_track, on_call, &printer }, &damage);
	fputs("]}\n", out);
	tdestroy(printer.threads, thread_destroy);
	strings_finish(&printer.keys);
	/* One that a full disk cut short has a note in its result, and is still worth seeing. */
	EACH(note, result->notes)
		whole |= !strcmp(note->kind, "trace");
	return whole || fail(error, "%s: %s", result->trace, damage.message);
}
