#include "counting/thread.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

enum { RESERVED_DESCRIPTORS = 64 };

uint8_t parcel_add(struct parcel *parcel, int fd)
{
	parcel->fds[parcel->count] = fd;
	return parcel->count++;
}

bool descriptor_to_spare(int fd)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	return (rlim_t)fd + MIN(RESERVED_DESCRIPTORS, limit.rlim_cur / 4) < limit.rlim_cur;
}

/* What stands between a software event and the short cut. */
enum habit { RESTLESS, AT_SWITCHES, TICKS, AT_FAULTS };

static enum habit habit_of(const struct perf_event_attr *attr)
{
	static const enum habit habits[] = {
		[PERF_COUNT_SW_CPU_CLOCK] = TICKS,
		[PERF_COUNT_SW_TASK_CLOCK] = TICKS,
		[PERF_COUNT_SW_PAGE_FAULTS] = AT_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MIN] = AT_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = AT_FAULTS,
		[PERF_COUNT_SW_CONTEXT_SWITCHES] = AT_SWITCHES,
		[PERF_COUNT_SW_CPU_MIGRATIONS] = AT_SWITCHES,
		[PERF_COUNT_SW_CGROUP_SWITCHES] = AT_SWITCHES,
		[PERF_COUNT_SW_DUMMY] = AT_SWITCHES,
	};
	return attr->type == PERF_TYPE_SOFTWARE && attr->config < LENGTH(habits)
		       ? habits[attr->config]
		       : RESTLESS;
}

static bool can_be_direct(const struct plan *plan, const struct planned_group *planned)
{
	bool direct = planned->kind == EVENT_CORE && !plan->multiplexed && !plan->hybrid &&
		      planned->members.count <= PERFROI_MAX_DIRECT;
	EACH(member, planned->members)
		direct &= !plan->events.items[member->event].source->kernel_read;
	return direct && HAS_DIRECT_READS;
}

static bool open_members(struct group *group, const struct plan *plan,
			 const struct planned_group *planned, pid_t tid, bool direct)
{
	EACH(member, planned->members) {
		struct perf_event_attr attr = member->attr;
		attr.pinned =
			planned->kind == EVENT_CORE && (!plan->multiplexed || planned->pinned);
		attr.config1 |= direct ? DIRECT_CONFIG1 : 0;
		if (!group_add(group, &attr, tid, -1) ||
		    !descriptor_to_spare(group->fds.items[group->fds.count - 1])) {
			group_finish(group);
			return false;
		}
	}
	return group_switch(group, true);
}

static bool open_group(struct thread_counters *counters, const struct planned_group *planned,
		       pid_t tid)
{
	struct group *group = APPEND(counters->groups);
	bool direct = can_be_direct(counters->plan, planned) &&
		      open_members(group, counters->plan, planned, tid, true);
	if (!direct && !open_members(group, counters->plan, planned, tid, false))
		return false;
	struct perfroi_group *layout = &counters->loan.groups[counters->loan.count++];
	*layout = plan_layout(counters->plan, planned, SCOPE_THREAD);
	layout->id = group->id;
	layout->method = direct ? PERFROI_BY_DIRECT : PERFROI_BY_READ;
	return true;
}

/* The short cut needs a software leader to watch, and a bell if any event counts faults. */
static void prepare_short_cut(struct thread_counters *counters, pid_t tid, uint32_t room)
{
	const struct plan *plan = counters->plan;
	struct perf_event_attr bell = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.sample_period = 1,
					.watermark = 1,
					.wakeup_watermark = UINT32_MAX,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	const struct planned_group *software = NULL;
	bool rings = false;
	size_t index = 0;
	EACH(planned, plan->groups) {
		if (!planned->in_threads ||
		    counters->loan.groups[index++].method == PERFROI_BY_DIRECT)
			continue;
		EACH(member, planned->members) {
			enum habit habit = habit_of(&member->attr);
			if (habit == RESTLESS)
				return;
			software = planned;
			counters->ticking |= (uint64_t)(habit == TICKS) << member->event;
			rings |= habit == AT_FAULTS;
			bell.exclude_kernel &= habit != AT_FAULTS || member->attr.exclude_kernel;
		}
	}
	if (rings &&
	    (counters->groups.count >= room || !group_add(&counters->bell, &bell, tid, -1)))
		return;
	counters->quiet = software;
	if (!rings)
		return;
	EACH(member, software->members) {
		if (habit_of(&member->attr) != AT_FAULTS)
			continue;
		if (member->attr.config != bell.config ||
		    member->attr.exclude_kernel != bell.exclude_kernel ||
		    member->attr.exclude_user) {
			counters->tolled = 0;
			break;
		}
		counters->tolled |= 1ull << member->event;
	}
}

static void close_groups(struct thread_counters *counters)
{
	while (counters->groups.count)
		group_finish(&counters->groups.items[--counters->groups.count]);
	counters->loan.count = 0;
}

void thread_counters_init(struct thread_counters *counters, const struct plan *plan, pid_t tid,
			  uint32_t room)
{
	uint64_t wanted = 0;
	*counters = (struct thread_counters){ .plan = plan, .tid = tid, .loan.granted = true };
	EACH(planned, plan->groups) {
		if (!planned->in_threads)
			continue;
		EACH(member, planned->members)
			wanted |= 1ull << member->event;
		counters->by_usage = counters->by_usage || counters->groups.count >= room ||
				     !open_group(counters, planned, tid);
	}
	if (counters->by_usage)
		close_groups(counters);
	else
		prepare_short_cut(counters, tid, room);

	struct perfroi_group usage = plan_usage_layout(plan, IN_THREADS, counters->by_usage);
	if (layout_events(&usage))
		counters->loan.groups[counters->loan.count++] = usage;
	if (counters->by_usage)
		counters->missing = wanted & ~layout_events(&usage);
}

uint32_t thread_counters_held(const struct thread_counters *counters)
{
	return counters->groups.count + counters->bell.fds.count;
}

void thread_counters_lend(const struct thread_counters *counters, struct perfroi_welcome *welcome,
			  struct parcel *parcel)
{
	struct perfroi_loan *loan = &welcome->loans[PERFROI_THREAD];
	*loan = counters->loan;
	for (size_t i = 0; i < counters->groups.count; i++) {
		const struct group *group = &counters->groups.items[i];
		loan->groups[i].descriptor = parcel_add(parcel, group->fds.items[0]);
		for (size_t member = 1;
		     loan->groups[i].method == PERFROI_BY_DIRECT && member < group->fds.count;
		     member++)
			parcel_add(parcel, group->fds.items[member]);
	}
	if (!counters->quiet)
		return;
	welcome->watch = loan->groups[0].descriptor;
	welcome->ticking = counters->ticking;
	welcome->tolled = counters->tolled;
	if (counters->bell.fds.count) {
		welcome->bell = parcel_add(parcel, counters->bell.fds.items[0]);
		welcome->bell_id = counters->bell.id;
	}
}

uint64_t thread_counters_read(const struct thread_counters *counters, enum scope scope,
			      uint64_t *reading)
{
	uint64_t unread = 0;
	size_t index = 0;
	if (!counters->plan)
		return 0;
	EACH(planned, counters->plan->groups) {
		if (!planned->in_threads || index == counters->groups.count)
			continue;
		struct perfroi_group layout = plan_layout(counters->plan, planned, scope);
		struct perfroi_values values;
		if (group_read(&counters->groups.items[index++], &values))
			perfroi_group_add(&layout, &values, reading);
		else
			unread |= layout_events(&layout);
	}
	if (index < counters->loan.count)
		unread |= layout_events(&counters->loan.groups[index]);
	return unread;
}

void thread_counters_stop(const struct thread_counters *counters)
{
	EACH(group, counters->groups)
		group_switch(group, false);
}

void thread_counters_finish(struct thread_counters *counters)
{
	close_groups(counters);
	free(counters->groups.items);
	group_finish(&counters->bell);
	*counters = (struct thread_counters){ 0 };
}
