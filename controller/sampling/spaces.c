#include "sampling/spaces.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "results/order.h"

/* The fault that grows a stack comes before the record of its growth. */
enum { STACK_REACH = 8 << 20 };

struct space {
	pid_t pid;
	size_t threads;
	bool adopted; /* its threads are not known, so it stays until its id is used again */
	ARRAY(struct mapping) mappings; /* ascending and disjoint */
};

static int order_spaces(const void *a, const void *b)
{
	return ORDER(((const struct space *)a)->pid, ((const struct space *)b)->pid);
}

static void space_destroy(void *space)
{
	free(((struct space *)space)->mappings.items);
	free(space);
}

static struct space *find_space(struct spaces *spaces, pid_t pid)
{
	if (!spaces->latest || spaces->latest->pid != pid) {
		struct space **found =
			tfind(&(struct space){ pid }, &spaces->processes, order_spaces);
		spaces->latest = found ? *found : NULL;
	}
	return spaces->latest;
}

static struct space *space_of(struct spaces *spaces, pid_t pid)
{
	struct space *space = find_space(spaces, pid);
	if (!space) {
		space = xcalloc(1, sizeof *space);
		*space = (struct space){ pid, .threads = 1 };
		must(tsearch(space, &spaces->processes, order_spaces));
	}
	return space;
}

static void forget(struct spaces *spaces, pid_t pid)
{
	struct space *space = find_space(spaces, pid);
	if (space) {
		tdelete(space, &spaces->processes, order_spaces);
		space_destroy(TAKE(spaces->latest, NULL));
	}
}

static int order_modules(const void *left, const void *right)
{
	const struct module *a = left, *b = right;
	return ORDER(a->inode, b->inode) ?: ORDER(a->generation, b->generation) ?:
					    strcmp(a->name, b->name);
}

static void module_destroy(void *module)
{
	free(((struct module *)module)->name);
	free(module);
}

static struct module *module_of(struct spaces *spaces, const struct record *record)
{
	const struct mapped *mapped = &record->mapped;
	bool anonymous = !*mapped->name || !strcmp(mapped->name, "//anon");
	struct module wanted = { anonymous ? "[anon]" : (char *)mapped->name,
				 mapped->inode,
				 mapped->generation,
				 record->pid,
				 record->time,
				 mapped->start,
				 anonymous };
	struct module **found = must(tsearch(&wanted, &spaces->modules, order_modules));
	if (*found == &wanted) {
		wanted.name = xstrdup(wanted.name);
		*found = memcpy(xcalloc(1, sizeof wanted), &wanted, sizeof wanted);
	}
	return *found;
}

/* The first mapping that ends above the address. */
static size_t first_above(const struct space *space, uint64_t address)
{
	size_t at = 0;
	for (size_t end = space->mappings.count; at < end;) {
		size_t half = (at + end) / 2;
		if (space->mappings.items[half].end <= address)
			at = half + 1;
		else
			end = half;
	}
	return at;
}

/* What the new mapping overlaps gives way to it, but for a piece at either end. */
static void map(struct space *space, struct mapping new)
{
	size_t count = space->mappings.count, first = first_above(space, new.start), last = first;
	struct mapping pieces[3], *old = space->mappings.items;
	size_t piece_count = 0;
	while (last < count && old[last].start < new.end)
		last++;
	if (first < last && old[first].start < new.start) {
		pieces[piece_count] = old[first];
		pieces[piece_count++].end = new.start;
	}
	pieces[piece_count++] = new;
	if (first < last && old[last - 1].end > new.end) {
		pieces[piece_count] = old[last - 1];
		pieces[piece_count].offset += new.end - old[last - 1].start;
		pieces[piece_count++].start = new.end;
	}
	size_t new_count = count - (last - first) + piece_count;
	while (space->mappings.count < new_count)
		APPEND(space->mappings);
	struct mapping *place = space->mappings.items + first;
	memmove(place + piece_count, place + (last - first), (count - last) * sizeof new);
	memcpy(place, pieces, piece_count * sizeof new);
	space->mappings.count = new_count;
}

static void take_fork(struct spaces *spaces, pid_t pid, pid_t parent_pid)
{
	if (pid == parent_pid) {
		space_of(spaces, pid)->threads++;
		return;
	}
	forget(spaces, pid);
	struct space *child = space_of(spaces, pid), *parent = find_space(spaces, parent_pid);
	if (parent)
		EACH(mapping, parent->mappings)
			*APPEND(child->mappings) = *mapping;
}

void spaces_take(struct spaces *spaces, const struct record *record)
{
	const struct mapped *mapped = &record->mapped;
	if (record->type == PERF_RECORD_MMAP2) {
		map(space_of(spaces, record->pid),
		    (struct mapping){ mapped->start, mapped->start + mapped->length, mapped->offset,
				      module_of(spaces, record), mapped->executable });
	} else if (record->type == PERF_RECORD_FORK) {
		take_fork(spaces, record->pid, record->parent);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		forget(spaces, record->pid);
	} else if (record->type == PERF_RECORD_EXIT) {
		struct space *space = find_space(spaces, record->pid);
		if (space && !space->adopted && !--space->threads)
			forget(spaces, record->pid);
	}
}

void spaces_adopt(struct spaces *spaces, pid_t pid, uint64_t time, char *maps)
{
	for (char *line; (line = strsep(&maps, "\n"));) {
		struct record record = { PERF_RECORD_MMAP2, .pid = pid, .time = time };
		struct mapped *mapped = &record.mapped;
		char permissions[5] = "";
		uint64_t end;
		int name_at = 0;
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapped->start, &end, permissions, &mapped->offset, &mapped->inode,
			   &name_at) < 5 ||
		    end <= mapped->start)
			continue;
		mapped->length = end - mapped->start;
		mapped->executable = strchr(permissions, 'x');
		mapped->name = line + name_at;
		spaces_take(spaces, &record);
		space_of(spaces, pid)->adopted = true;
	}
}

const struct mapping *spaces_find(struct spaces *spaces, pid_t pid, uint64_t address)
{
	const struct space *space = find_space(spaces, pid);
	size_t at = space ? first_above(space, address) : 0;
	if (!space || at == space->mappings.count)
		return NULL;
	const struct mapping *mapping = &space->mappings.items[at];
	return mapping->start <= address || (mapping->start - address < STACK_REACH &&
					     !strcmp(mapping->module->name, "[stack]"))
		       ? mapping
		       : NULL;
}

void spaces_finish(struct spaces *spaces)
{
	tdestroy(spaces->processes, space_destroy);
	tdestroy(spaces->modules, module_destroy);
	*spaces = (struct spaces){ 0 };
}
