#include "daemon/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "daemon/fifos.h"
#include "daemon/home.h"
#include "daemon/log.h"
#include "daemon/request.h"
#include "daemon/target.h"
#include "session/settings.h"
#include "session/ticks.h"

enum { MOST_TARGETS = 4096, MOST_STOPPERS = 8, STOP_SECONDS = 60, COMPLAIN_EVERY = 1000000000 };

struct daemon {
	const struct service *service;
	struct event_base *base;
	struct server *server; /* NULL once we are stopping */
	struct event *signalled;
	int lock, signals;
	struct targets targets; /* until their workers have been waited for */
	ARRAY(int) stoppers;	/* connections that wait for our end */
	size_t failures;
	uint64_t complained;
};

static struct target *target_for(struct daemon *daemon, pid_t pid, struct error *error)
{
	struct target *target = targets_find(&daemon->targets, pid);
	if (target)
		return target;
	if (daemon->targets.count == MOST_TARGETS)
		fail(error, "the daemon has %d targets, which is its limit", MOST_TARGETS);
	else if ((target = target_create(daemon->base, daemon->service, &daemon->targets, pid,
					 error)))
		return *APPEND(daemon->targets) = target;
	if (clock_now() - daemon->complained > COMPLAIN_EVERY) {
		daemon->complained = clock_now();
		log_line("process %d is not measured: %s", pid, error->message);
	}
	return NULL;
}

static void answer_list(struct daemon *daemon, struct greeting *greeting)
{
	CLEANUP(strings_finish) struct strings pids = { 0 };
	EACH(target, daemon->targets)
		if ((*target)->channel >= 0)
			strings_take(&pids, xasprintf("%d", (*target)->pid));
	AUTO_FREE char *text = strings_join(&pids, " ");
	reply_grant(greeting->connection, text, -1);
}

static void answer_stop(struct daemon *daemon, struct greeting *greeting)
{
	if (daemon->stoppers.count < MOST_STOPPERS)
		*APPEND(daemon->stoppers) = fcntl(greeting->connection, F_DUPFD_CLOEXEC, 0);
	event_base_loopbreak(daemon->base);
}

/* Only the first thread of a process has a CPU clock for all of it. */
static void answer_attach(struct daemon *daemon, struct greeting *greeting)
{
	struct error error = { 0 };
	struct target *target = NULL;
	clockid_t clock;
	if (greeting->tid <= 0 || clock_getcpuclockid(greeting->tid, &clock))
		fail(&error, "%d is a thread, or has ended; name a process",
		     (pid_t)greeting->hello.client);
	else
		target = target_for(daemon, greeting->tid, &error);
	if (target)
		target_forward(target, greeting, true);
	else
		reply_refuse(greeting->connection, error.message);
}

static void answer_find(struct daemon *daemon, struct greeting *greeting)
{
	AUTO_FREE char *directory = fifos_directory(greeting->tid);
	bool served =
		targets_find(&daemon->targets, greeting->tid) && fifos_are_served(greeting->tid);
	reply_grant(greeting->connection, served ? directory : "", -1);
}

static void ask_worker(struct daemon *daemon, struct greeting *greeting)
{
	struct target *target = targets_find(&daemon->targets, (pid_t)greeting->hello.client);
	if (target)
		target_forward(target, greeting, true);
	else
		reply_refuse(greeting->connection, TARGET_ENDED);
}

static const struct {
	enum request request;
	void (*answer)(struct daemon *, struct greeting *);
} answers[] = {
	{ REQUEST_LIST, answer_list },	   { REQUEST_STOP, answer_stop },
	{ REQUEST_ATTACH, answer_attach }, { REQUEST_FIND, answer_find },
	{ REQUEST_SNAPSHOT, ask_worker },  { REQUEST_BASELINE, ask_worker },
};

/* A header of another version gets a worker too, whose result says why it has no regions. */
static void on_greeting(void *context, struct greeting *greeting)
{
	struct daemon *daemon = context;
	uint32_t kind = greeting->hello.greeting;
	bool ours = greeting->hello.version == PERFROI_PROTOCOL_VERSION;
	for (size_t i = 0; ours && i < LENGTH(answers); i++)
		if (answers[i].request == kind)
			answers[i].answer(daemon, greeting);
	if (kind > PERFROI_GOODBYE)
		return;
	bool joins = kind <= PERFROI_JOIN_PROCESS;
	struct target *target = joins ? target_for(daemon, greeting->pid, &(struct error){ 0 })
				      : targets_find(&daemon->targets, greeting->pid);
	if (target)
		target_forward(target, greeting, joins);
}

static void bury(struct daemon *daemon, pid_t worker, int status)
{
	EACH(place, daemon->targets) {
		struct target *target = *place;
		if (target->worker != worker)
			continue;
		daemon->failures += status != 0;
		if (WIFSIGNALED(status))
			log_line(
				"the worker for process %d was ended by signal %d; what came after its last checkpoint is lost",
				target->pid, WTERMSIG(status));
		if (status && !fifos_are_served(target->pid))
			fifos_remove(target->pid);
		*place = daemon->targets.items[--daemon->targets.count];
		target_destroy(target);
		return;
	}
}

static void on_signals(evutil_socket_t signals, short what, void *context)
{
	struct daemon *daemon = context;
	bool stops = false;
	int status;
	(void)what;
	for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
		stops |= info.ssi_signo != SIGCHLD;
	for (pid_t worker; (worker = waitpid(-1, &status, WNOHANG)) > 0;)
		bury(daemon, worker, status);
	if (daemon->server ? stops : !daemon->targets.count)
		event_base_loopbreak(daemon->base);
}

/* A blocked signal arrives even if it is ignored, as SIGHUP is under nohup. */
static bool take_signals(struct daemon *daemon, struct error *error)
{
	static const int ending[] = { SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGTERM);
	for (size_t i = 0; i < LENGTH(ending); i++) {
		struct sigaction action;
		if (!sigaction(ending[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, ending[i]);
	}
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	daemon->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (daemon->signals < 0 || !(daemon->base = event_base_new()))
		return fail(error, "cannot make an event loop: %m");
	daemon->signalled = must(
		event_new(daemon->base, daemon->signals, EV_READ | EV_PERSIST, on_signals, daemon));
	event_add(daemon->signalled, NULL);
	return true;
}

/* Each of these is worked out once and kept, so workers inherit it. */
static void prepare_for_workers(void)
{
	CLEANUP(properties_finish) struct properties settings = { 0 };
	struct rlimit descriptors;
	settings_record(&settings);
	ticks_scale();
	tzset();
	getrlimit(RLIMIT_NOFILE, &descriptors);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
}

/* The programs whose FIFOs an earlier daemon left with stand-ins. */
static void adopt_orphans(struct daemon *daemon)
{
	CLEANUP(pids_finish) struct pids served = { 0 };
	fifos_sweep(&served);
	EACH(pid, served) {
		struct greeting greeting = {
			{ PERFROI_MAGIC, PERFROI_PROTOCOL_VERSION, REQUEST_ATTACH },
			.tid = *pid,
			.connection = -1,
		};
		answer_attach(daemon, &greeting);
	}
}

static bool start(struct daemon *daemon, const char *home, struct error *error)
{
	if (!take_signals(daemon, error) || (daemon->lock = home_enter(home, error)) < 0)
		return false;
	mode_t mask = umask(S_IRWXG | S_IRWXO);
	daemon->server = server_create(daemon->base, ".", on_greeting, daemon, error);
	umask(mask);
	if (!daemon->server)
		return fail(error, "in %s: %s", home, error->message);
	prepare_for_workers();
	file_sweep(daemon->service->results);
	adopt_orphans(daemon);
	log_line("serving programs that have PERFROI_DIR=%s; their results go to %s", home,
		 daemon->service->results);
	return true;
}

static bool stop(struct daemon *daemon, struct error *error)
{
	unlink("." PERFROI_SOCKET_NAME);
	server_drain(daemon->server);
	server_destroy(TAKE(daemon->server, NULL));
	EACH(target, daemon->targets)
		target_release(*target);
	event_base_loopexit(daemon->base, &(struct timeval){ STOP_SECONDS, 0 });
	if (daemon->targets.count)
		event_base_dispatch(daemon->base);
	while (daemon->targets.count) {
		kill(daemon->targets.items[0]->worker, SIGKILL);
		bury(daemon, daemon->targets.items[0]->worker, W_EXITCODE(0, SIGKILL));
	}
	close_at(&daemon->lock);
	fail(error, "%zu %s did not reach %s; the daemon's messages say why", daemon->failures,
	     daemon->failures == 1 ? "result" : "results", daemon->service->results);
	EACH(stopper, daemon->stoppers) {
		if (daemon->failures)
			reply_refuse(*stopper, error->message);
		else
			reply_grant(*stopper, "", -1);
		close_at(stopper);
	}
	return !daemon->failures;
}

static void daemon_finish(struct daemon *daemon)
{
	if (daemon->base) {
		event_free(daemon->signalled);
		event_base_free(daemon->base);
	}
	close_at(&daemon->lock);
	close_at(&daemon->signals);
	free(daemon->targets.items);
	free(daemon->stoppers.items);
}

bool daemon_run(const struct service *service, const char *home, struct error *error)
{
	CLEANUP(daemon_finish) struct daemon daemon = { service, .lock = -1, .signals = -1 };
	if (!start(&daemon, home, error))
		return false;
	event_base_dispatch(daemon.base);
	return stop(&daemon, error);
}
