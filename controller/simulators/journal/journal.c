#include <perfroi_filter.h>
#include <perfroi_marker.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "simulators/journal/frames.h"

/* Adds what `now` has gained `since`. Its thread may be running meanwhile. */
static void add_gain(const struct journal *journal, struct reading *sum, const struct reading *now,
		     const struct reading *since)
{
	for (size_t i = 0; i < journal->events; i++)
		sum->counts[i] +=
			__atomic_load_n(&now->counts[i], __ATOMIC_RELAXED) - since->counts[i];
	sum->marks += now->marks - since->marks;
}

static void add_thread(const struct journal *journal, struct reading *sum,
		       const struct journal_thread *thread)
{
	static const struct reading nothing;
	add_gain(journal, sum, &thread->now, &nothing);
	sum->counts[0] += journal_lanes_sum(thread);
}

void journal_read(struct journal *journal, const struct journal_thread *thread, bool process,
		  struct reading *reading)
{
	if (!process) {
		*reading = thread->now;
		reading->counts[0] += journal_lanes_sum(thread);
		return;
	}
	JOURNAL_LOCKED(journal);
	*reading = journal->retired;
	for (journal_offset at = journal->threads; (thread = journal_at(journal, at));
	     at = thread->next)
		add_thread(journal, reading, thread);
}

/* `count` includes this value. */
static void series_add(struct journal *journal, struct journal_series *series, uint64_t value,
		       uint64_t count)
{
	double distance = (double)value - series->mean;
	series->mean += distance / (double)count;
	series->squares += distance * ((double)value - series->mean);
	series->min = count == 1 ? value : MIN(series->min, value);
	series->max = MAX(series->max, value);
	uint32_t bucket = perfroi_bucket_of(value);
	journal_offset *row = &series->rows[bucket / PERFROI_ROW_BUCKETS];
	if (!*row)
		*row = journal_store(journal, NULL, PERFROI_ROW_BUCKETS * sizeof(uint64_t));
	uint64_t *buckets = journal_at(journal, *row);
	if (buckets)
		buckets[bucket % PERFROI_ROW_BUCKETS]++;
}

static void fold(struct journal *journal, const struct journal_call *call,
		 const struct reading *now, bool closed)
{
	struct journal_share *share = journal_body(journal, call->share);
	if (!share)
		return;
	bool whole = closed && !call->overlapped;
	share->calls++;
	share->work += call->work;
	share->whole += whole;
	share->unclosed += !closed;
	share->overlapped += call->overlapped;
	share->marks += now->marks - call->since.marks;
	share->crosses_parent |=
		call->process ? call->crosses_parent : call->placement == JOURNAL_CROSSING;
	const bool outside = !call->process && call->placement == JOURNAL_OUTSIDE;
	for (size_t i = 0; i < journal->events; i++) {
		uint64_t value = now->counts[i] - call->since.counts[i];
		share->series[i].sum += value;
		share->series[i].outside_parent += outside ? value : 0;
		if (whole)
			series_add(journal, &share->series[i], value, share->whole);
	}
}

static void open_process_call(struct journal *journal, struct journal_thread *thread,
			      struct journal_call *call)
{
	JOURNAL_LOCKED(journal);
	struct journal_path *path = journal_body(journal, call->path);
	struct journal_share *share = journal_body(journal, call->share);
	call->begun = ++path->begun;
	journal_read(journal, thread, true, &call->since);
	if (path->begun <= journal->skip)
		share->skipped++, call->share = 0;
	if (!call->share)
		return;
	journal_enter_parent(journal, call);
	if (!(call->overlapped = path->open++))
		path->since = call->since;
}

/* The union ends at a fresh reading, since another call may have ended later. */
static void close_process_call(struct journal *journal, struct journal_call *call,
			       const struct reading *now)
{
	JOURNAL_LOCKED(journal);
	struct journal_path *path = journal_body(journal, call->path);
	struct reading latest;
	call->overlapped |= call->begun != path->begun;
	if (call->overlapped)
		journal_read(journal, NULL, true, &latest);
	journal_leave_parent(journal, call);
	if (!--path->open)
		add_gain(journal, &path->sum, call->overlapped ? &latest : now, &path->since);
}

journal_offset journal_get_names(struct journal *journal, journal_offset path)
{
	const struct journal_node *nodes[JOURNAL_DEPTH], *node = journal_at(journal, path);
	size_t depth = 0;
	for (; node && depth < JOURNAL_DEPTH; node = journal_at(journal, node->parent))
		nodes[depth++] = node;
	for (path = 0; depth--;)
		path = journal_node(journal, JOURNAL_THREAD_PATH, path, nodes[depth]->name,
				    nodes[depth]->length, 0);
	return path;
}

bool journal_is_calibration(const char *name, size_t length)
{
	return (length == strlen(PERFROI_EMPTY_REGION) &&
		!memcmp(name, PERFROI_EMPTY_REGION, length)) ||
	       (length == strlen(PERFROI_ENCLOSING_REGION) &&
		!memcmp(name, PERFROI_ENCLOSING_REGION, length));
}

/* A region that is left out keeps its place in the paths of the others. */
static bool admits(const struct journal *journal, const char *name, size_t length)
{
	return journal_is_calibration(name, length) ||
	       perfroi_filter_admits(journal_at(journal, journal->only),
				     journal_at(journal, journal->exclude), name, length);
}

journal_offset journal_share_of(struct journal *journal, const struct journal_thread *thread,
				journal_offset path)
{
	journal_offset owner = journal_offset_of(journal, thread);
	return journal_node(journal, JOURNAL_SHARE, path, &owner, sizeof owner,
			    sizeof(struct journal_share) +
				    journal->events * sizeof(struct journal_series));
}

void journal_begin(struct journal *journal, struct journal_thread *thread, const char *name,
		   size_t length, bool process)
{
	length = MIN(length, JOURNAL_NAME);
	const struct journal_call *outer = journal_innermost(thread);
	uint32_t level = outer ? outer->level : 0;
	if (thread->lost_depth || thread->depth == JOURNAL_DEPTH || level == JOURNAL_DEPTH) {
		thread->lost_depth++;
		journal_note(journal, JOURNAL_TOO_DEEP, 0, name, length);
		return;
	}
	struct journal_call *frame = &thread->stack[thread->depth];
	journal_offset parent = outer ? outer->path : 0;
	frame->path = process ? journal_node(journal, JOURNAL_PROCESS_PATH,
					     journal_get_names(journal, parent), name, length,
					     sizeof(struct journal_path))
			      : journal_node(journal, JOURNAL_THREAD_PATH, parent, name, length, 0);
	frame->share = journal_share_of(journal, thread, frame->path);
	struct journal_share *share = journal_body(journal, frame->share);
	if (!frame->path || !share)
		return;
	frame->process = process;
	frame->level = level + 1;
	frame->work = 0;
	frame->overlapped = frame->adopted = frame->crosses_parent = false;
	frame->placement = journal_get_placement(journal, thread, parent);
	thread->now.marks++;
	if (!admits(journal, name, length))
		frame->share = 0;
	else if (process)
		open_process_call(journal, thread, frame);
	else if (share->skipped < journal->skip && !journal_is_calibration(name, length))
		share->skipped++, frame->share = 0;
	else
		journal_read(journal, thread, false, &frame->since);
	thread->depth++;
}

static bool is_called(const struct journal *journal, const struct journal_call *call,
		      const char *name, size_t length, bool process)
{
	const struct journal_node *path = journal_at(journal, call->path);
	return !call->adopted && call->process == process && path->length == length &&
	       !memcmp(path->name, name, length);
}

/* Pops the innermost call. */
static void close_frame(struct journal *journal, struct journal_thread *thread,
			const struct reading *now, bool closed)
{
	struct journal_call *frame = &thread->stack[--thread->depth];
	if (frame->process && frame->share)
		close_process_call(journal, frame, now);
	fold(journal, frame, now, closed);
}

static void abandon_frame(struct journal *journal, struct journal_thread *thread)
{
	struct reading now;
	journal_read(journal, thread, thread->stack[thread->depth - 1].process, &now);
	close_frame(journal, thread, &now, false);
}

void journal_end(struct journal *journal, struct journal_thread *thread, const char *name,
		 size_t length, bool process, const struct reading *reading)
{
	length = MIN(length, JOURNAL_NAME);
	if (thread->lost_depth) {
		thread->lost_depth--;
		return;
	}
	const struct journal_call *innermost = journal_innermost(thread);
	size_t depth = thread->depth;
	while (depth && !is_called(journal, &thread->stack[depth - 1], name, length, process))
		depth--;
	if (!depth) {
		if (innermost || !thread->forked)
			journal_note(journal, JOURNAL_STRAY_END, innermost ? innermost->path : 0,
				     name, length);
		return;
	}
	while (thread->depth > depth)
		abandon_frame(journal, thread);
	close_frame(journal, thread, reading, true);
}

void journal_work(struct journal_thread *thread, uint64_t units)
{
	if (thread->depth && !thread->lost_depth)
		journal_innermost(thread)->work += units;
}

struct journal_thread *journal_add_thread(struct journal *journal, int pid, int tid)
{
	JOURNAL_LOCKED(journal);
	journal_offset at = journal_allocate(journal, sizeof(struct journal_thread), getpagesize());
	struct journal_thread *thread = journal_at(journal, at);
	if (thread) {
		thread->pid = pid;
		thread->tid = tid;
		thread->next = journal->threads;
		journal->threads = at;
	}
	return thread;
}

/* Under the lock. */
static void retire(struct journal *journal, journal_offset *link)
{
	struct journal_thread *thread = journal_at(journal, *link);
	while (thread->depth)
		abandon_frame(journal, thread);
	*link = thread->next;
	add_thread(journal, &journal->retired, thread);
}

void journal_end_thread(struct journal *journal, struct journal_thread *thread)
{
	JOURNAL_LOCKED(journal);
	struct journal_thread *other;
	for (journal_offset *link = &journal->threads; (other = journal_at(journal, *link));
	     link = &other->next)
		if (other == thread) {
			retire(journal, link);
			return;
		}
}

void journal_end_process(struct journal *journal, int pid)
{
	JOURNAL_LOCKED(journal);
	struct journal_thread *thread;
	for (journal_offset *link = &journal->threads; (thread = journal_at(journal, *link));)
		if (pid == -1 || thread->pid == pid)
			retire(journal, link);
		else
			link = &thread->next;
}
