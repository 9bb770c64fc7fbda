#include "simulators/callgrind.h"

#include <perfroi_marker.h>
#include <stdlib.h>
#include <string.h>

#include "base/redaction.h"
#include "simulators/geometry.h"
#include "simulators/import/importer.h"
#include "simulators/journal/store.h"
#include "simulators/labels.h"

#define REQUEST "Client Request"

enum { MOST_THREADS = 1 << 16 };

struct reader {
	struct lines *lines;
	struct journal *journal;
	struct result *result;
	bool ours, marked, whole, forked;
	uint64_t pid, first_part, sums[JOURNAL_EVENTS];
	ARRAY(struct journal_thread *) threads; /* by Valgrind's number, which it reuses */

	/* The dump that is being read. */
	bool inside;
	uint64_t thread;
	char *trigger;
};

static void reader_finish(struct reader *reader)
{
	free(reader->threads.items);
	free(reader->trigger);
}

static bool read_count(struct reader *reader, const char *text, uint64_t most, uint64_t *count,
		       struct error *error)
{
	return text_to_count(text ?: "", "a number", 0, most, count, error) ||
	       lines_fail(reader->lines, error, "%s", error->message);
}

static void add_event(struct result *result, char *name)
{
	static const char *const known[MACHINE_EVENTS] = {
		[INSTRUCTIONS] = "Ir",
		[LOADS] = "Dr",
		[STORES] = "Dw",
		[L1I_MISSES] = "I1mr",
		[L1D_LOAD_MISSES] = "D1mr",
		[L1D_STORE_MISSES] = "D1mw",
		[LLC_LOAD_MISSES] = "DLmr",
		[LLC_STORE_MISSES] = "DLmw",
	};
	for (enum machine_event event = 0; event < MACHINE_EVENTS; event++)
		if (known[event] && !strcmp(known[event], name)) {
			machine_add_event(result, event, name);
			return;
		}
	char *shown = strcmp(name, "ILmr") ? name : "LLC-fetch-misses";
	result_add_event(result, &(struct quantity){ shown, .mode = MODE_USER, .origin = name });
}

static bool read_events(struct reader *reader, char *text, struct error *error)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	struct result *result = reader->result;
	strings_split(&names, text, " \t");
	if (!names.count || names.count > JOURNAL_EVENTS)
		return lines_fail(reader->lines, error, "there must be from 1 to %d events",
				  JOURNAL_EVENTS);
	if (!result->events.count)
		EACH(name, names)
			if (result_find_event(result, *name) < 0)
				add_event(result, *name);
	bool same = names.count == result->events.count;
	for (size_t i = 0; same && i < names.count; i++)
		same = !strcmp(names.items[i], result->events.items[i].origin);
	reader->journal->events = result->events.count;
	reader->inside = true;
	return same || lines_fail(reader->lines, error,
				  "these events repeat, or are not those of the first dump");
}

/* `tid` is 0 where the dump does not tell. NULL once the journal is full. */
static struct journal_thread *thread_of(struct reader *reader, int tid)
{
	while (reader->threads.count <= reader->thread)
		APPEND(reader->threads);
	struct journal_thread **thread = &reader->threads.items[reader->thread];
	if (*thread && tid && (*thread)->tid > 0 && (*thread)->tid != tid)
		journal_end_thread(reader->journal, TAKE(*thread, NULL));
	if (!*thread && (*thread = journal_add_thread(reader->journal, reader->pid, -1)))
		(*thread)->forked = reader->forked;
	if (*thread && tid)
		(*thread)->tid = tid;
	return *thread;
}

static void end_region(struct reader *reader, struct journal_thread *thread, const char *name,
		       bool process)
{
	struct reading now;
	journal_read(reader->journal, thread, process, &now);
	journal_end(reader->journal, thread, name, strlen(name), process, &now);
}

/* NULL once the journal is full. */
static struct journal_context *context_of(struct reader *reader, uint64_t number)
{
	/* A number that has a thread's id in its upper half is the same context in a forked child.
	 */
	uint64_t key[] = { number >> 32 ? 0 : reader->pid, number };
	return journal_body(reader->journal,
			    journal_node(reader->journal, JOURNAL_CONTEXT, 0, key, sizeof key,
					 sizeof(struct journal_context)));
}

/* The thread that a label names; NULL there once the journal is full. */
static bool find_marking_thread(struct reader *reader, int tid, struct journal_thread **thread,
				struct error *error)
{
	if (!reader->thread && (*thread)->tid > 0 && (*thread)->tid != tid)
		return lines_fail(reader->lines, error,
				  "several threads mark regions, but their counts are mixed; "
				  "run Callgrind with --separate-threads=yes");
	*thread = thread_of(reader, tid);
	return true;
}

static bool read_task(struct reader *reader, struct journal_thread *thread, char *numbers,
		      struct error *error)
{
	uint64_t operation, tid, before, after;
	if (!read_count(reader, strsep(&numbers, " "), PERFROI_ADOPT, &operation, error) ||
	    !read_count(reader, strsep(&numbers, " "), INT32_MAX, &tid, error) ||
	    !find_marking_thread(reader, (int)tid, &thread, error))
		return false;
	if (!thread)
		return true;
	if (operation == PERFROI_ADOPT && !numbers) {
		journal_task(reader->journal, thread, operation, NULL);
		return true;
	}
	if (!read_count(reader, strsep(&numbers, " "), UINT64_MAX, &before, error) ||
	    !read_count(reader, numbers, UINT64_MAX, &after, error))
		return false;
	struct journal_context *was = context_of(reader, before), *is = context_of(reader, after);
	if (was && is) {
		*is = *was;
		journal_task(reader->journal, thread, operation, is);
	}
	return true;
}

static bool read_work(struct reader *reader, struct journal_thread *thread, char *numbers,
		      struct error *error)
{
	uint64_t units, tid;
	if (!read_count(reader, strsep(&numbers, " "), UINT64_MAX, &units, error) ||
	    !read_count(reader, numbers, INT32_MAX, &tid, error) ||
	    !find_marking_thread(reader, (int)tid, &thread, error))
		return false;
	if (thread)
		journal_work(thread, units);
	return true;
}

static bool read_boundary(struct reader *reader, struct journal_thread *thread, char *label,
			  struct error *error)
{
	struct boundary boundary;
	if (!boundary_parse(label, &boundary))
		return lines_fail(reader->lines, error, "the label of this dump is garbled");
	if (!find_marking_thread(reader, boundary.thread, &thread, error))
		return false;
	bool process = boundary.scope == SCOPE_PROCESS;
	if (thread && boundary.begins)
		journal_begin(reader->journal, thread, boundary.name, strlen(boundary.name),
			      process);
	else if (thread)
		end_region(reader, thread, boundary.name, process);
	return true;
}

static bool read_mark(struct reader *reader, struct journal_thread *thread, char *label,
		      struct error *error)
{
	reader->marked = true;
	if (reader->first_part > 1)
		return lines_fail(reader->lines, error,
				  "the dumps before number %llu are missing; run Callgrind "
				  "with --combine-dumps=yes",
				  (unsigned long long)reader->first_part);
	if (text_starts_with(label, "task "))
		return read_task(reader, thread, label + strlen("task "), error);
	if (text_starts_with(label, "work "))
		return read_work(reader, thread, label + strlen("work "), error);
	return read_boundary(reader, thread, label, error);
}

/* A dump that the program or an option asked for is a region, where there are no marks. */
static const char *name_of_dump(const struct reader *reader, const char *trigger)
{
	if (reader->ours || reader->marked || reader->whole || !*trigger ||
	    !strcmp(trigger, "dump"))
		return NULL;
	if (!text_starts_with(trigger, REQUEST))
		return trigger;
	return strlen(trigger) > strlen(REQUEST ": ") ? trigger + strlen(REQUEST ": ")
						      : UNNAMED_REGION;
}

static bool read_totals(struct reader *reader, char *text, struct error *error)
{
	CLEANUP(strings_finish) struct strings numbers = { 0 };
	AUTO_FREE char *trigger = TAKE(reader->trigger, NULL) ?: xstrdup("");
	strings_split(&numbers, text, " \t");
	if (!TAKE(reader->inside, false) || !reader->journal->events ||
	    numbers.count > reader->journal->events)
		return lines_fail(reader->lines, error,
				  "these totals have no events to go with them");
	reader->whole =
		!strcmp(trigger, "Program termination") || !strcmp(trigger, "--dump-before=execve");
	bool mark = text_starts_with(trigger, REQUEST ": " PERFROI_CALLGRIND_LABEL);
	const char *name = mark ? NULL : name_of_dump(reader, trigger);
	struct journal_thread *thread = thread_of(reader, 0);
	if (!thread)
		return true;
	if (name)
		journal_begin(reader->journal, thread, name, strlen(name), false);
	for (size_t i = 0; i < numbers.count; i++) {
		uint64_t count;
		if (!read_count(reader, numbers.items[i],
				INT64_MAX / JOURNAL_DEPTH - reader->sums[i], &count, error))
			return false;
		thread->now.counts[i] += count;
		reader->sums[i] += count;
	}
	if (name)
		end_region(reader, thread, name, false);
	return !mark || read_mark(reader, thread,
				  trigger + strlen(REQUEST ": " PERFROI_CALLGRIND_LABEL), error);
}

static bool read_part(struct reader *reader, char *text, struct error *error)
{
	uint64_t part;
	if (TAKE(reader->inside, true))
		return lines_fail(reader->lines, error, "the dump before this one has no totals");
	if (!read_count(reader, text, UINT64_MAX, &part, error))
		return false;
	reader->first_part = reader->first_part ?: part;
	return true;
}

static bool read_thread(struct reader *reader, char *text, struct error *error)
{
	return read_count(reader, text, MOST_THREADS, &reader->thread, error);
}

static bool read_pid(struct reader *reader, char *text, struct error *error)
{
	uint64_t pid;
	if (!read_count(reader, text, INT32_MAX, &pid, error))
		return false;
	if (pid != reader->pid && reader->threads.count) { /* files that were joined */
		journal_end_process(reader->journal, reader->pid);
		memset(reader->threads.items, 0,
		       reader->threads.count * sizeof *reader->threads.items);
		reader->threads.count = 0;
	}
	reader->pid = pid;
	return true;
}

static void read_description(struct reader *reader, char *line)
{
	struct result *result = reader->result;
	char *cache = strstr(line, " cache: ");
	if (text_starts_with(line, "desc: Trigger: ")) {
		free(reader->trigger);
		reader->trigger = xstrdup(line + strlen("desc: Trigger: "));
	} else if (text_starts_with(line, "desc: Timerange: ") && !reader->threads.count) {
		reader->forked = !strstr(line, "block 0 ");
	} else if (reader->ours) {
		return;
	} else if (text_starts_with(line, "creator: ")) {
		properties_set(&result->settings, "simulator", "%s", line + strlen("creator: "));
	} else if (text_starts_with(line, "cmd: ") && !result->command.count) {
		strings_split(&result->command, line + strlen("cmd: "), " ");
		redact_command(&result->command);
	} else if (text_starts_with(line, "desc: ") && cache == line + strlen("desc: D1")) {
		enum level level = cache[-2] == 'I' ? L1I : cache[-2] == 'D' ? L1D : LLC;
		properties_set(&result->settings, level_names[level], "%s",
			       cache + strlen(" cache: "));
	}
}

static bool read_line(struct reader *reader, char *line, struct error *error)
{
	static const struct {
		const char *key;
		bool (*read)(struct reader *reader, char *text, struct error *error);
	} fields[] = { { "pid:", read_pid },
		       { "part:", read_part },
		       { "thread:", read_thread },
		       { "events:", read_events },
		       { "totals:", read_totals } };
	line += strspn(line, " \t");
	if (*line < 'c' || *line == 'f' || (*line == 'c' && line[1] != 'm' && line[1] != 'r'))
		return true; /* the bulk: costs, functions and calls */
	for (size_t i = 0; i < LENGTH(fields); i++)
		if (text_starts_with(line, fields[i].key))
			return fields[i].read(reader, text_trim(line + strlen(fields[i].key)),
					      error);
	read_description(reader, line);
	return true;
}

bool callgrind_read(struct lines *lines, bool ours, struct journal *journal, struct result *result,
		    bool *whole, struct error *error)
{
	CLEANUP(reader_finish) struct reader reader = { lines, journal, result, ours };
	for (char *line; (line = lines_next(lines)) && !lines->cut;)
		if (!read_line(&reader, line, error))
			return false;
	if (lines->failed)
		*error = lines->error;
	journal_end_process(journal, reader.pid);
	*whole = reader.whole && !reader.inside && (reader.first_part <= 1 || reader.forked);
	if (reader.inside || !journal->events)
		lines->truncated = xstrdup("before the totals of a dump");
	else if (reader.marked && !reader.whole)
		lines->truncated = xstrdup("before the dump at the program's end");
	return !lines->failed;
}

bool callgrind_conclude(struct journal *journal, bool whole, struct result *result,
			struct error *error)
{
	if (!journal_to_result(journal, result, error))
		return false;
	for (size_t i = 0; !whole && i < result->events.count; i++)
		counter_void(&result->total.all.counters[i],
			     reason_of("Callgrind's dumps do not cover the whole run"));
	return true;
}

static bool recognise(const char *line)
{
	return !strcmp(line, "# callgrind format") || text_starts_with(line, "creator: callgrind");
}

static bool read_regions(struct lines *lines, struct result *result, struct error *error)
{
	AUTO_CLOSE int fd = -1;
	CLEANUP(journal_destroy) struct journal *journal = journal_create(&fd);
	bool whole;
	if (!journal)
		return fail(error, JOURNAL_REFUSED);
	return callgrind_read(lines, false, journal, result, &whole, error) &&
	       callgrind_conclude(journal, whole, result, error);
}

const struct importer callgrind_importer = {
	.name = "callgrind",
	.recognise = recognise,
	.read_regions = read_regions,
};
