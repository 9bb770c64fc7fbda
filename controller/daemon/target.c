#include "daemon/target.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "daemon/request.h"
#include "results/run_ids.h"
#include "session/message.h"

enum { MOST_QUEUED = 16384, MOST_HELD = 16, WORKER_CHANNEL = 3 };
#define WORKER_MEMORY (4ull << 30)

/* On top of what we have already, which under a sanitizer is terabytes. */
static void limit_memory(void)
{
	AUTO_FREE char *sizes = text_of_file("/proc/self/statm");
	struct rlimit limit;
	getrlimit(RLIMIT_DATA, &limit);
	rlim_t most = strtoull(sizes ?: "0", NULL, 10) * (rlim_t)getpagesize() + WORKER_MEMORY;
	if (most < limit.rlim_cur)
		setrlimit(RLIMIT_DATA, &(struct rlimit){ most, most });
}

struct target *targets_find(const struct targets *targets, pid_t pid)
{
	EACH(target, *targets)
		if ((*target)->pid == pid && (*target)->channel >= 0)
			return *target;
	return nullptr;
}

/* Lists, nearest first, the targets whose counters the process has inherited: those that started
 * it, or an ancestor of it, after they had become targets. */
static void find_enclosing_targets(const struct targets *targets, pid_t pid,
				   struct strings *run_ids)
{
	uint64_t earliest = UINT64_MAX;
	EACH(target, *targets)
		earliest = MIN(earliest, (*target)->created);
	struct task_status status = { .parent = pid };
	while (targets->count && status.parent &&
	       task_status_read(&status, status.parent, status.parent) &&
	       status.started >= earliest) {
		const struct target *parent = targets_find(targets, status.parent);
		if (parent && status.started >= parent->created)
			strings_add(run_ids, parent->run_id);
	}
}

/* It keeps the daemon's signals blocked, and ends when the channel does. */
static _Noreturn void become_worker(const struct service *service, const struct targets *others,
				    pid_t pid, struct run_id run_id, int channel)
{
	find_enclosing_targets(others, pid, &run_id.inside);
	dup2(channel, WORKER_CHANNEL);
	closefrom(WORKER_CHANNEL + 1);
	prctl(PR_SET_NAME, "perfroi-worker");
	limit_memory();
	_exit(worker_run(service, pid, &run_id, WORKER_CHANNEL) ? 0 : EXIT_OWN_FAILURE);
}

/* False if it is to be tried again. */
static bool deliver(const struct target *target, const struct greeting *greeting)
{
	if (message_send(target->channel, greeting, sizeof *greeting, &greeting->connection,
			 greeting->connection >= 0))
		return true;
	if (errno == EAGAIN || errno == ETOOMANYREFS)
		return false;
	if (greeting->hello.greeting >= REQUEST_LIST)
		reply_refuse(greeting->connection, TARGET_ENDED);
	return true;
}

/* Nothing tells us when our user has fewer descriptors in flight. */
static void await_room(struct target *target)
{
	if (errno == EAGAIN)
		event_add(target->writable, NULL);
	else
		event_add(target->later, &(struct timeval){ 0, 1000 });
}

static void flush(struct target *target)
{
	struct greeting greeting;
	while (evbuffer_copyout(target->queue, &greeting, sizeof greeting) > 0) {
		if (!deliver(target, &greeting)) {
			await_room(target);
			return;
		}
		evbuffer_drain(target->queue, sizeof greeting);
		target->held -= greeting.connection >= 0;
		close_at(&greeting.connection);
	}
}

/* A worker never writes, so the channel is readable only at its end. */
static void on_channel(evutil_socket_t channel, short what, void *target)
{
	(void)channel;
	if (what & EV_READ)
		target_release(target);
	else
		flush(target);
}

struct target *target_create(struct event_base *base, const struct service *service,
			     const struct targets *others, pid_t pid, struct error *error)
{
	int ends[2] = { -1, -1 };
	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends);
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	if (ours < 0 || !descriptor_to_spare(ours)) {
		fail(error, "the daemon is out of descriptors; raise 'ulimit -Hn'");
		return NULL;
	}
	AUTO_FREE char *run_id = run_id_generate();
	const uint64_t created =
		clock_read(CLOCK_BOOTTIME) / (1'000'000'000 / sysconf(_SC_CLK_TCK));
	pid_t worker = fork();
	if (!worker)
		become_worker(service, others, pid, (struct run_id){ run_id }, theirs);
	if (worker < 0) {
		fail(error, "the daemon cannot start a process: %m");
		return NULL;
	}
	struct target *target = xcalloc(1, sizeof *target);
	*target = (struct target){ pid,
				   worker,
				   TAKE(run_id, nullptr),
				   created,
				   ours,
				   must(event_new(base, ours, EV_READ, on_channel, target)),
				   must(event_new(base, ours, EV_WRITE, on_channel, target)),
				   must(evtimer_new(base, on_channel, target)),
				   must(evbuffer_new()) };
	ours = -1;
	event_add(target->closed, NULL);
	return target;
}

/* What is dropped costs only this target: a join is refused, and a goodbye waits for its end. */
void target_forward(struct target *target, struct greeting *greeting, bool expects_reply)
{
	struct greeting copy = *greeting;
	size_t queued = evbuffer_get_length(target->queue) / sizeof copy;
	if (!expects_reply)
		copy.connection = -1;
	if (queued || !deliver(target, &copy)) {
		if (queued == MOST_QUEUED)
			return;
		if (copy.connection >= 0) {
			AUTO_CLOSE int kept = fcntl(copy.connection, F_DUPFD_CLOEXEC, 0);
			if (target->held == MOST_HELD || kept < 0 || !descriptor_to_spare(kept))
				return;
			copy.connection = TAKE(kept, -1);
			target->held++;
		}
		evbuffer_add(target->queue, &copy, sizeof copy);
		if (!queued)
			flush(target);
	}
	greeting->connection = -1;
}

void target_release(struct target *target)
{
	flush(target);
	event_del(target->closed);
	event_del(target->writable);
	event_del(target->later);
	close_at(&target->channel);
	flush(target);
}

void target_destroy(struct target *target)
{
	target_release(target);
	event_free(target->closed);
	event_free(target->writable);
	event_free(target->later);
	evbuffer_free(target->queue);
	free(target->run_id);
	free(target);
}
