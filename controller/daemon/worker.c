#include "daemon/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/archive.h"
#include "daemon/fifos.h"
#include "daemon/identity.h"
#include "daemon/log.h"
#include "daemon/request.h"
#include "results/json.h"
#include "session/attach.h"
#include "session/message.h"
#include "session/pulse.h"

enum { FIRST_CHECKPOINT_MILLISECONDS = 1000, MOST_ASKERS = 32, SCRIBE_CPU_SECONDS = 60 };

/* A child that takes a snapshot and writes it, while we go on serving. One at a time. */
struct scribe {
	pid_t pid;
	struct watch *watch;
	bool saves;
	uint64_t progress; /* of the target, when it was forked */
};

struct worker {
	const struct service *service;
	pid_t pid;
	int channel, baseline;
	struct event_base *base;
	struct watch *watch;
	struct attachment attachment; /* has no session before the first true greeting */
	struct pulse pulse;
	struct fifos fifos;
	struct identity identity;
	uint64_t image;

	struct archive *archive;
	struct event *timer;
	uint64_t interval, saved; /* milliseconds; the progress that the file has */
	bool checkpoint_due;
	struct scribe scribe;
	int askers[MOST_ASKERS]; /* connections that wait for a snapshot */
	size_t asker_count;
};

static void describe(const struct worker *worker, struct result *result)
{
	identity_describe(&worker->identity, result);
	selection_describe(&worker->service->selection, result);
}

static uint64_t progress_of(const struct worker *worker)
{
	return 1 + attachment_progress(&worker->attachment) +
	       (worker->fifos.gate ? gate_obeyed(worker->fifos.gate) : 0);
}

/* In a file, so that no reader is waited for. The text is where the result is kept. */
static void hand_out(const struct worker *worker, struct result *result)
{
	const struct archive *archive = worker->archive;
	struct error error = { 0 };
	if (*archive->failure.message)
		result_note(result, "unsaved", NULL, 1, "%s", archive->failure.message);
	AUTO_FREE char *path = xasprintf("%s/%s", archive->directory, archive->name);
	AUTO_FCLOSE FILE *file = fdopen(memfd_create("perfroi-snapshot", MFD_CLOEXEC), "w");
	bool written = file && result_write(result, file, &error) && !fflush(file);
	fail(&error, "the daemon cannot make a snapshot of process %d: %m", worker->pid);
	for (size_t i = 0; i < worker->asker_count; i++)
		if (written)
			reply_grant(worker->askers[i], *archive->name ? path : "", fileno(file));
		else
			reply_refuse(worker->askers[i], error.message);
}

static _Noreturn void scribe_run(struct worker *worker)
{
	struct result result = { 0 };
	close(worker->channel);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ SCRIBE_CPU_SECONDS, SCRIBE_CPU_SECONDS });
	attachment_snapshot(&worker->attachment, &result);
	describe(worker, &result);
	bool saved = !worker->scribe.saves || archive_save(worker->archive, &result);
	if (worker->asker_count)
		hand_out(worker, &result);
	_exit(!saved);
}

static void scribe_await(struct worker *worker)
{
	struct scribe scribe = TAKE(worker->scribe, (struct scribe){ 0 });
	int status = -1;
	if (scribe.pid <= 0)
		return;
	watch_destroy(scribe.watch);
	waitpid(scribe.pid, &status, 0);
	if (scribe.saves && !status)
		worker->saved = scribe.progress;
	if (WIFSIGNALED(status))
		log_line("a snapshot of process %d was ended by signal %d", worker->pid,
			 WTERMSIG(status));
}

static void dismiss_askers(struct worker *worker, const char *why)
{
	while (worker->asker_count) {
		AUTO_CLOSE int asker = worker->askers[--worker->asker_count];
		if (why)
			reply_refuse(asker, why);
	}
}

static void on_scribe_ended(void *context);

static void scribe_start(struct worker *worker)
{
	struct scribe *scribe = &worker->scribe;
	if (scribe->pid > 0 || !(worker->checkpoint_due || worker->asker_count))
		return;
	attachment_check(&worker->attachment);
	scribe->saves = TAKE(worker->checkpoint_due, false);
	scribe->progress = progress_of(worker);
	if (!(scribe->pid = fork()))
		scribe_run(worker);
	if (scribe->pid > 0)
		scribe->watch = watch_create(worker->base, scribe->pid, 0, on_scribe_ended, worker);
	else
		log_line("cannot take a snapshot of process %d: %m", worker->pid);
	dismiss_askers(worker, scribe->pid > 0 ? NULL : "the daemon cannot start a process");
}

static void on_scribe_ended(void *context)
{
	scribe_await(context);
	scribe_start(context);
}

/* The first checkpoints come sooner, so that a new target's file soon exists. */
static void arm_timer(struct worker *worker)
{
	uint64_t wait = worker->interval = MIN(
		2 * worker->interval ?: FIRST_CHECKPOINT_MILLISECONDS, worker->service->checkpoint);
	if (wait)
		event_add(worker->timer,
			  &(struct timeval){ (time_t)(wait / 1000), (long)(wait % 1000 * 1000) });
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
	struct worker *worker = context;
	(void)fd, (void)what;
	attachment_check(&worker->attachment);
	worker->checkpoint_due = progress_of(worker) != worker->saved &&
				 !(worker->scribe.pid > 0 && worker->scribe.saves);
	scribe_start(worker);
	arm_timer(worker);
}

static void attach(struct worker *worker)
{
	if (worker->attachment.session)
		return;
	identity_read(&worker->identity, worker->pid);
	attachment_init(&worker->attachment, worker->base, &worker->service->session, ".",
			worker->pid);
	arm_timer(worker);
}

/* `perfroi attach -- COMMAND` has become the command by now. */
static void on_first_command(void *context)
{
	struct worker *worker = context;
	identity_read(&worker->identity, worker->pid);
}

static bool open_fifos(struct worker *worker, struct error *error)
{
	AUTO_FREE char *path = xasprintf("/proc/%d", worker->pid);
	struct stat status;
	if (worker->fifos.gate)
		return true;
	if (stat(path, &status) || status.st_uid != geteuid())
		return fail(error, "process %d is another user's; the daemon serves only its own",
			    worker->pid);
	if (!fifos_init(&worker->fifos, worker->base, worker->pid, error))
		return false;
	attach(worker);
	gate_before_first(worker->fifos.gate, on_first_command, worker);
	session_serve_gate(worker->attachment.session, worker->fifos.gate);
	return true;
}

static void obey(struct worker *worker, enum request request, int *connection)
{
	AUTO_FREE char *directory = fifos_directory(worker->pid);
	struct error error = { 0 };
	if (request == REQUEST_ATTACH && !open_fifos(worker, &error)) {
		reply_refuse(*connection, error.message);
	} else if (request == REQUEST_ATTACH) {
		reply_grant(*connection, directory, -1);
	} else if (request == REQUEST_BASELINE) {
		if (worker->baseline < 0)
			worker->baseline = memfd_create("perfroi-baseline", MFD_CLOEXEC);
		reply_grant(*connection, "", worker->baseline);
	} else if (worker->asker_count == MOST_ASKERS) {
		reply_refuse(*connection, "too many snapshots of one target are waiting");
	} else if (worker->attachment.session) {
		worker->askers[worker->asker_count++] = TAKE(*connection, -1);
		scribe_start(worker);
	} else {
		reply_refuse(*connection, TARGET_ENDED);
	}
}

/* While our target has not ended, its id is nobody else's. */
static void admit(struct worker *worker, struct greeting *greeting)
{
	if (!worker->attachment.session && peer_is_gone(greeting->connection))
		return;
	if (worker->attachment.session && worker->image != greeting->hello.image)
		identity_read(&worker->identity, worker->pid);
	worker->image = greeting->hello.image;
	attach(worker);
	if ((greeting->pulse = pulse_descriptor(&worker->pulse)) >= 0)
		session_greet(worker->attachment.session, greeting);
}

/* Takes one message, and gives its size as recv() does. */
static ssize_t hear(struct worker *worker, bool closing)
{
	struct greeting greeting;
	AUTO_CLOSE int connection = -1;
	ssize_t size = message_receive(worker->channel, &greeting, sizeof greeting, &connection);
	if (size != sizeof greeting)
		return size;
	uint32_t kind = greeting.hello.greeting;
	bool ours = greeting.hello.version == PERFROI_PROTOCOL_VERSION;
	greeting.connection = connection;
	if (ours && (kind == PERFROI_RING || kind == PERFROI_GOODBYE)) {
		if (worker->attachment.session)
			session_greet(worker->attachment.session, &greeting);
	} else if (closing || watch_has_ended(worker->watch)) {
		if (kind >= REQUEST_LIST)
			reply_refuse(connection, TARGET_ENDED);
	} else if (kind >= REQUEST_LIST) {
		obey(worker, kind, &connection);
	} else {
		admit(worker, &greeting);
	}
	return size;
}

static void on_message(evutil_socket_t channel, short what, void *context)
{
	struct worker *worker = context;
	ssize_t size = hear(worker, false);
	(void)channel, (void)what;
	if (!worker->attachment.session || !size || (size < 0 && errno != EAGAIN))
		event_base_loopbreak(worker->base);
}

static void on_target_ended(void *base)
{
	event_base_loopbreak(base);
}

static void conclude_ended(struct worker *worker, int status, struct result *result)
{
	session_end(worker->attachment.session, result);
	result->exit_unknown = status < 0;
	result->exit_code = status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	result->exit_signal = status >= 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* The calls that are open now will close, but too late for us. */
static void conclude_running(struct worker *worker, struct result *result)
{
	if (worker->fifos.gate)
		gate_drain(worker->fifos.gate);
	pulse_finish(&worker->pulse);
	attachment_snapshot(&worker->attachment, result);
}

/* From here on, the id's next owner gets a worker of its own. */
static void close_channel(struct worker *worker)
{
	shutdown(worker->channel, SHUT_RDWR);
	while (hear(worker, true) > 0)
		;
	dismiss_askers(worker, TARGET_ENDED);
}

static bool conclude(struct worker *worker)
{
	struct result result = { 0 };
	bool ended = watch_has_ended(worker->watch);
	int status = ended ? watch_exit_status(worker->watch) : -1;
	attachment_check(&worker->attachment);
	if (ended && worker->fifos.gate)
		fifos_remove(worker->pid);
	close_channel(worker);
	scribe_await(worker);
	if (ended)
		conclude_ended(worker, status, &result);
	else
		conclude_running(worker, &result);
	describe(worker, &result);
	bool saved = archive_conclude(worker->archive, &result);
	if (!ended && worker->fifos.gate) {
		session_destroy(worker->attachment.session);
		fifos_leave_stand_in(&worker->fifos, worker->watch);
	}
	return saved;
}

/* Nothing is freed, since the process ends with this. */
bool worker_run(const struct service *service, pid_t pid, const struct run_id *run_id, int channel)
{
	struct worker worker = { service,
				 pid,
				 channel,
				 -1,
				 must(event_base_new()),
				 .identity.run_id = *run_id,
				 .archive = archive_create(service->results) };
	worker.watch = watch_create(worker.base, pid, 0, on_target_ended, worker.base);
	worker.timer = must(evtimer_new(worker.base, on_timer, &worker));
	event_add(must(event_new(worker.base, channel, EV_READ | EV_PERSIST, on_message, &worker)),
		  NULL);
	event_base_dispatch(worker.base);
	if (worker.attachment.session)
		return conclude(&worker);
	close_channel(&worker);
	return true;
}
