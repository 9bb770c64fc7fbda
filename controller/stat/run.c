#include "stat/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/subject.h"
#include "stat/log.h"

enum { MOST_NOTES = 200 };

static void timer_start(struct stand_in *self, struct timer *timer, uint64_t milliseconds,
			event_callback_fn callback)
{
	struct timespec span = { (time_t)(milliseconds / 1000),
				 (long)(milliseconds % 1000) * 1000000 };
	if (!milliseconds)
		return;
	timer->fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (timer->fd < 0) {
		self->failed = !fail(self->error, "cannot make a timer: %m");
		return;
	}
	timerfd_settime(timer->fd, 0, &(struct itimerspec){ span, span }, NULL);
	timer->event = must(
		event_new(self->supervisor.base, timer->fd, EV_READ | EV_PERSIST, callback, self));
	event_add(timer->event, NULL);
}

static void timer_finish(struct timer *timer)
{
	if (timer->event) {
		event_free(TAKE(timer->event, NULL));
		close(timer->fd);
	}
}

void run_finish(struct run *run)
{
	timer_finish(&run->delay);
	timer_finish(&run->interval);
	timer_finish(&run->timeout);
	EACH(meter, run->meters)
		meter_finish(meter);
	free(run->meters.items);
	escapes_finish(&run->escapes);
	*run = (struct run){ 0 };
}

/* Adds the run's counts, since the last interval or the `whole`, and the time that they took. */
static void record(struct stand_in *self, bool whole, uint64_t elapsed, struct result *result)
{
	EACH(meter, self->run.meters)
		meter_report(meter, whole, result);
	EACH(part, result->total.parts)
		part->tally.calls++;
	result->total.all.calls++;
	result->total.all.time.sum += elapsed;
	distribution_add(&result->total.all.time.calls, elapsed, 1);
	if (whole && self->request->report.table)
		APPEND(result->total.runs)->time.sum = elapsed;
}

static void note(struct stand_in *self, const char *subject, const char *text)
{
	AUTO_FREE char *start = xstrndup(subject, 80);
	if (self->total.notes.count < MOST_NOTES)
		result_note(&self->total, "control", start, 1, "%s", text);
}

/* The meters have just been read. */
static void print_interval(struct stand_in *self)
{
	struct run *run = &self->run;
	uint64_t now = meter_time(run->meters.items);
	record(self, false, now - TAKE(run->interval_start, now), &self->interval);
	perf_print_interval(&self->request->report, &self->interval, now - run->origin);
	meter_forget(&self->interval);
	self->failed = self->failed || !log_flush(self->request, self->error);
}

/* Takes the last reading. A command runs on; anything else stops here. */
static void stop_counting(struct stand_in *self, bool last_interval)
{
	struct supervisor *supervisor = &self->supervisor;
	struct run *run = &self->run;
	const struct meter *first = run->meters.items;
	bool reaped = supervisor->child.pid && supervisor->ended;
	if (!TAKE(run->counting, false))
		return;
	timer_finish(&run->interval);
	EACH(meter, run->meters)
		meter_stop(meter, reaped ? &supervisor->usage : NULL);
	const char *detached =
		reaped && !run->escapes.all_seen
			? supervisor_detachment(supervisor, tree_covered_time(&first->tree))
			: NULL;
	if (detached)
		EACH(meter, run->meters)
			meter_void(meter, detached);
	if (last_interval)
		print_interval(self);
	if (first->lifetime)
		run->origin = MAX(run->origin, first->lifetime->start);
	/* Part of a run would spoil the mean of whole ones. */
	if (!supervisor->interrupted || !self->total.total.all.calls)
		record(self, true, meter_time(first) - run->origin, &self->total);
	if (!supervisor->child.pid)
		event_base_loopbreak(supervisor->base);
}

static void on_interval(evutil_socket_t fd, short what, void *context)
{
	struct stand_in *self = context;
	(void)what, (void)!read(fd, &(uint64_t){ 0 }, sizeof(uint64_t));
	if (++self->run.intervals == self->request->interval_count || self->failed) {
		stop_counting(self, true);
	} else {
		EACH(meter, self->run.meters)
			meter_advance(meter);
		print_interval(self);
	}
}

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
	struct stand_in *self = context;
	(void)fd, (void)what;
	timer_finish(&self->run.timeout);
	self->run.timed_out = true;
	if (self->supervisor.child.pid)
		kill(self->supervisor.child.pid, SIGTERM);
	else
		event_base_loopbreak(self->supervisor.base);
}

/* The time elapsed, the intervals and the timeout all start when any delay is over. */
static void start_clocks(struct stand_in *self)
{
	struct run *run = &self->run;
	if (!run->commanded)
		run->origin = run->interval_start = meter_time(run->meters.items);
	if (run->delay.event)
		return;
	timer_start(self, &run->interval, self->request->interval, on_interval);
	timer_start(self, &run->timeout, self->request->timeout, on_timeout);
}

static void on_delay(evutil_socket_t fd, short what, void *context)
{
	struct stand_in *self = context;
	(void)fd, (void)what;
	timer_finish(&self->run.delay);
	EACH(meter, self->run.meters)
		meter_switch(meter, ALL_EVENTS, true);
	start_clocks(self);
}

static bool is_named(const struct stand_in *self, size_t place, const char *name)
{
	return !strcasecmp(name, self->batches.events.items[place]->quantity.name) ||
	       !strcasecmp(name, self->total.events.items[place].name);
}

/* A bit for each of the batch's events that has that name, or is in braces with one that has. */
static uint64_t events_named(const struct stand_in *self, const struct batch *batch,
			     const char *name)
{
	uint64_t chosen = 0;
	for (size_t place = 0; place < self->batches.events.count; place++) {
		unsigned group = self->batches.events.items[place]->source->group;
		if (!is_named(self, place, name))
			continue;
		for (size_t i = 0; i < batch->events.count; i++)
			if (batch->places[i] == place ||
			    (group && batch->sources[i].group == group))
				chosen |= 1ull << i;
	}
	return chosen;
}

void run_obey(void *context, enum verb verb, const char *text)
{
	struct stand_in *self = context;
	struct run *run = &self->run;
	bool open = verb == VERB_ENABLE || verb == VERB_ENTER;
	if (verb == VERB_UNKNOWN)
		note(self, text, "this is no command; the verbs are enable, disable and ping");
	if (verb == VERB_UNKNOWN || verb == VERB_PING || !run->counting)
		return;
	bool names_event = *text && (verb == VERB_ENABLE || verb == VERB_DISABLE);
	uint64_t any = 0;
	EACH(meter, run->meters) {
		uint64_t events = names_event ? events_named(self, meter->batch, text) : ALL_EVENTS;
		meter_switch(meter, events, open);
		any |= events;
	}
	if (!any) {
		note(self, text, "enable and disable choose among the events, and this is none");
		return;
	}
	run->commanded = true;
	run->inside = open;
}

void run_reaped(void *context, const struct rusage *usage)
{
	struct stand_in *self = context;
	EACH(meter, self->run.meters)
		accounting_reaped(&meter->tree.accounting, usage);
}

/* Forks the command, if there is one, and holds it. It sees our environment as it is. */
static bool prepare(struct stand_in *self, char *const *command)
{
	struct supervisor *supervisor = &self->supervisor;
	supervisor->child = (struct child){ 0 };
	supervisor->ended = false;
	supervisor->status = 0;
	return supervisor_fork(supervisor, &(struct launch){ command },
			       &(struct controller_paths){ 0 },
			       plan_is_accounted(&self->batches.items->plan), self->error);
}

static bool open_meters(struct stand_in *self)
{
	const struct request *request = self->request;
	const struct child *child = &self->supervisor.child;
	EACH(batch, self->batches) {
		struct meter *meter = APPEND(self->run.meters);
		meter->raw = request->raw;
		meter->escapes = &self->run.escapes;
		/* Waking the command and burying it are our costs, which a short one would show. */
		if (!subject_is_chosen(&request->planning.subject) && !request->interval)
			meter->lifetime = &child->lifetime;
		if (!meter_init(meter, batch, child->pid, request->by_cpu, self->error))
			return false;
	}
	escapes_init(&self->run.escapes, self->supervisor.base, &self->run.meters.items->tree);
	return true;
}

static int status_of(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void judge_ending(struct stand_in *self)
{
	const struct run *run = &self->run;
	int status = self->supervisor.status;
	if (run->commanded && gate_is_ahead(self->gate))
		note(self, "--control",
		     "the client did not wait for acks, so the boundaries were not synchronised");
	if (!WIFSIGNALED(status))
		return;
	psignal(WTERMSIG(status), self->request->command[0]);
	if (run->inside)
		note(self, "--control", "the command died in a region, which counts to its death");
}

bool run_once(struct stand_in *self, int *status)
{
	const struct request *request = self->request;
	struct supervisor *supervisor = &self->supervisor;
	struct run *run = &self->run;
	if (request->sync)
		sync();
	if (!prepare(self, request->command) || !open_meters(self))
		return false;
	run->counting = true;
	EACH(meter, run->meters)
		meter_start(meter, !request->starts_closed);
	timer_start(self, &run->delay, request->delay, on_delay);
	start_clocks(self);
	if (self->failed || !supervisor_run(supervisor, &request->planning.subject, self->error))
		return false;
	if (self->gate)
		gate_drain(self->gate);
	stop_counting(self, run->interval.event);
	judge_ending(self);
	self->usage = supervisor->usage;
	*status = run->timed_out && WIFSIGNALED(supervisor->status) &&
				  WTERMSIG(supervisor->status) == SIGTERM
			  ? 0
			  : status_of(supervisor->status);
	run_finish(run);
	return !self->failed;
}

bool run_hook(struct stand_in *self, char *hook, const char *option)
{
	struct supervisor *supervisor = &self->supervisor;
	if (!hook || supervisor->interrupted)
		return true;
	return prepare(self, (char *[]){ "/bin/sh", "-c", hook, NULL }) &&
	       supervisor_run(supervisor, &self->request->planning.subject, self->error) &&
	       (!supervisor->status || supervisor->interrupted ||
		fail(self->error, "the command of %s ended with status %d", option,
		     status_of(supervisor->status)));
}
