/* Moves calls between a thread's stack and a context, as target/perfroi/context.h does. */
#include "simulators/journal/frames.h"

/* Under the lock: room for a call outside of any stack. NULL once the journal is full. */
static struct journal_call *take_call(struct journal *journal)
{
	struct journal_call *spare = journal_at(journal, journal->spare_calls);
	if (!spare)
		return journal_at(journal, journal_store(journal, NULL, sizeof *spare));
	journal->spare_calls = spare->next;
	return spare;
}

static void return_call(struct journal *journal, struct journal_call *call)
{
	call->serial = 0;
	call->next = journal->spare_calls;
	journal->spare_calls = journal_offset_of(journal, call);
}

/* Turns a call's begin reading into its counts so far, and those into a begin reading again. */
static void reflect(struct journal *journal, struct reading *since,
		    const struct journal_thread *thread)
{
	struct reading now;
	journal_read(journal, thread, false, &now);
	for (size_t i = 0; i < journal->events; i++)
		since->counts[i] = now.counts[i] - since->counts[i];
	since->marks = now.marks - since->marks;
}

static void capture(struct journal_thread *thread, struct journal_context *context)
{
	const struct journal_call *frame = journal_innermost(thread);
	context->path = frame ? frame->path : 0;
	context->level = frame ? frame->level : 0;
}

static void note_left_behind(struct journal *journal, const struct journal_thread *thread,
			     size_t floor)
{
	for (size_t i = floor; i < thread->depth; i++) {
		const struct journal_node *path = journal_at(journal, thread->stack[i].path);
		if (thread->stack[i].share && !thread->stack[i].process)
			journal_note(journal, JOURNAL_LEFT_BEHIND, 0, path->name, path->length);
	}
}

static void suspend(struct journal *journal, struct journal_thread *thread,
		    struct journal_context *context)
{
	bool resumed = context->running_on == journal_offset_of(journal, thread);
	if (!resumed)
		context->floor = context->floor_lost = 0;
	context->running_on = 0;
	if (thread->lost_depth > context->floor_lost) {
		context->lost = thread->lost_depth - context->floor_lost;
		thread->lost_depth = context->floor_lost;
	}
	capture(thread, context);
	JOURNAL_LOCKED(journal);
	for (struct journal_call *frame; !thread->lost_depth && (frame = journal_innermost(thread));
	     thread->depth--) {
		if (thread->depth <= context->floor || frame->adopted || frame->process)
			break;
		struct journal_call *call = take_call(journal);
		if (!call)
			return;
		*call = *frame;
		reflect(journal, &call->since, thread);
		call->pid = thread->pid;
		call->next = context->calls;
		context->serial = call->serial = ++journal->serial;
		context->calls = journal_offset_of(journal, call);
		context->count++;
		journal->suspended += call->share != 0;
	}
	if (resumed && !thread->lost_depth)
		note_left_behind(journal, thread, context->floor);
}

static void reopen(struct journal *journal, struct journal_thread *thread,
		   const struct journal_call *call)
{
	const struct journal_node *path = journal_at(journal, call->path);
	journal->suspended -= call->share != 0;
	if (thread->lost_depth || thread->depth == JOURNAL_DEPTH) {
		journal_note(journal, JOURNAL_TOO_DEEP, 0, path->name, path->length);
		thread->lost_depth++;
		return;
	}
	const enum journal_placement placement =
		journal_get_placement(journal, thread, path->parent);
	struct journal_call *frame = &thread->stack[thread->depth++];
	*frame = *call;
	if (placement != call->placement)
		frame->placement = JOURNAL_CROSSING;
	frame->share = call->share ? journal_share_of(journal, thread, call->path) : 0;
	thread->now.marks++;
	reflect(journal, &frame->since, thread);
}

/* Of the copies of a context, such as a fork makes, only one gets its calls. */
static void resume(struct journal *journal, struct journal_thread *thread,
		   struct journal_context *context)
{
	context->running_on = journal_offset_of(journal, thread);
	context->floor = thread->depth;
	context->floor_lost = thread->lost_depth;
	JOURNAL_LOCKED(journal);
	struct journal_call *call = journal_at(journal, context->calls);
	if (call && ((uint32_t)call->serial != context->serial || call->pid != thread->pid))
		call = NULL;
	for (struct journal_call *next; call; call = next, context->count--) {
		next = journal_at(journal, call->next);
		reopen(journal, thread, call);
		return_call(journal, call);
	}
	thread->lost_depth += context->count + context->lost;
	context->calls = context->count = context->lost = 0;
}

static void adopt(struct journal *journal, struct journal_thread *thread,
		  const struct journal_context *context)
{
	const struct journal_call *frame = journal_innermost(thread);
	if (thread->lost_depth)
		return;
	thread->depth -= frame && frame->adopted;
	if (!context || thread->depth == JOURNAL_DEPTH)
		return;
	const enum journal_placement placement =
		journal_get_placement(journal, thread, context->path);
	thread->stack[thread->depth++] = (struct journal_call){ .path = context->path,
								.level = context->level,
								.placement = placement,
								.adopted = true };
}

void journal_task(struct journal *journal, struct journal_thread *thread,
		  enum perfroi_task_operation operation, struct journal_context *context)
{
	if (operation == PERFROI_ADOPT)
		adopt(journal, thread, context);
	else if (operation == PERFROI_RESUME)
		resume(journal, thread, context);
	else if (operation == PERFROI_CAPTURE && !context->count)
		capture(thread, context);
	else if (operation == PERFROI_SUSPEND && !context->count && !context->lost)
		suspend(journal, thread, context);
}
