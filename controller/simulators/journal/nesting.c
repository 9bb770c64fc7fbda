/* Whether calls ran inside the regions that their paths put around them, as session/nesting.h and
 * session/spans.h decide it on hardware. */
#include "simulators/journal/frames.h"

static bool is_counted_thread_call(const struct journal_call *call)
{
	return call->share && !call->process && !call->adopted;
}

static journal_offset get_parent(const struct journal *journal, journal_offset path)
{
	return ((const struct journal_node *)journal_at(journal, path))->parent;
}

enum journal_placement journal_get_placement(struct journal *journal, struct journal_thread *thread,
					     journal_offset parent_path)
{
	const struct journal_call *innermost = journal_innermost(thread);
	if (!parent_path)
		return JOURNAL_INSIDE;
	if (innermost && innermost->path == parent_path)
		return is_counted_thread_call(innermost) ? JOURNAL_INSIDE : innermost->placement;
	size_t depth = thread->depth;
	while (depth && !is_counted_thread_call(&thread->stack[depth - 1]))
		depth--;
	if (!depth)
		return JOURNAL_OUTSIDE;
	const journal_offset enclosing = journal_get_names(journal, thread->stack[depth - 1].path);
	const journal_offset names = journal_get_names(journal, parent_path);
	for (journal_offset prefix = names; prefix; prefix = get_parent(journal, prefix))
		if (prefix == enclosing)
			return prefix == names ? JOURNAL_INSIDE : JOURNAL_CROSSING;
	return JOURNAL_OUTSIDE;
}

static journal_offset find_process_parent(struct journal *journal, journal_offset path)
{
	for (const struct journal_node *prefix;
	     (prefix = journal_at(journal, path = get_parent(journal, path)));) {
		const journal_offset candidate =
			journal_node(journal, JOURNAL_PROCESS_PATH, prefix->parent, prefix->name,
				     prefix->length, sizeof(struct journal_path));
		const struct journal_path *body = journal_body(journal, candidate);
		if (body && body->begun)
			return candidate;
	}
	return 0;
}

void journal_enter_parent(struct journal *journal, struct journal_call *call)
{
	struct journal_path *path = journal_body(journal, call->path);
	if (!path->closing_count && !path->open)
		path->parent = find_process_parent(journal, call->path);
	struct journal_path *parent = journal_body(journal, path->parent);
	if (!parent)
		return;
	call->crosses_parent = parent->open_children++ > path->open || !parent->open;
	call->parent_closing_count = parent->closing_count;
}

void journal_leave_parent(struct journal *journal, struct journal_call *call)
{
	struct journal_path *path = journal_body(journal, call->path);
	struct journal_path *parent = journal_body(journal, path->parent);
	path->closing_count += path->open == 1;
	if (!parent)
		return;
	parent->open_children--;
	call->crosses_parent |= parent->closing_count != call->parent_closing_count;
}
