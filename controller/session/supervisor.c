#include "session/supervisor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/shield.h"
#include "counting/accounting.h"
#include "session/spans.h"

/* Nanoseconds. `timeout` sends SIGTERM twice at once, which is not yet insisting. */
enum { INSIST_AFTER = 1000000000 };

/* More than two of the kernel's ticks, by which it splits user time from its own. */
enum { TICK_SLACK = 25000000 };

/* libevent ends the process if it cannot have its own, and no thread could join without the rest.
 */
enum { EVENT_BASE_DESCRIPTORS = 3, HELLO_DESCRIPTORS = 8 };

/* Every signal that would end us and that somebody else sends. */
static void choose_signals(sigset_t *set)
{
	static const int others[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGURG,
				      SIGSEGV, SIGBUS,	SIGILL,	 SIGFPE,  SIGTRAP,  SIGSYS };
	sigfillset(set);
	for (size_t i = 0; i < LENGTH(others); i++)
		sigdelset(set, others[i]);
	for (int number = 1; number < SIGSYS; number++) {
		struct sigaction action;
		if (number != SIGCHLD && !sigaction(number, NULL, &action) &&
		    action.sa_handler == SIG_IGN)
			sigdelset(set, number);
	}
}

/* Whether the process has other ids or capabilities than ours. */
static bool has_other_identity(pid_t pid)
{
	static const char *const fields[] = { "\nUid:", "\nGid:", "\nCapPrm:" };
	static char *ours;
	AUTO_FREE char *theirs = text_of_file("/proc/%d/status", pid);
	ours = ours ?: text_of_file("/proc/self/status");
	for (size_t i = 0; ours && theirs && i < LENGTH(fields); i++) {
		const char *own = strstr(ours, fields[i]), *other = strstr(theirs, fields[i]);
		if (own && other && strncmp(own, other, strcspn(own + 1, "\n") + 2) != 0)
			return true;
	}
	return false;
}

static void reap(struct supervisor *supervisor)
{
	for (siginfo_t info = { 0 };
	     !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid;
	     info.si_pid = 0) {
		struct rusage usage;
		int status;
		if (info.si_pid == supervisor->child.pid) {
			supervisor->child.lifetime.end = clock_now();
			supervisor->changed_identity = has_other_identity(info.si_pid);
		}
		wait4(info.si_pid, &status, 0, &usage);
		if (supervisor->reaped)
			supervisor->reaped(supervisor->context, &usage);
		if (info.si_pid == supervisor->child.pid) {
			supervisor->ended = true;
			supervisor->status = status;
			supervisor->usage = usage;
			event_base_loopbreak(supervisor->base);
		}
	}
}

static void forward(struct supervisor *supervisor, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;
	bool stops = number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
	supervisor->interrupted |= stops;
	if (stops)
		supervisor->stop_signal = number;
	if (!supervisor->child.pid) {
		event_base_loopbreak(supervisor->base);
		return;
	}
	/* What the terminal sends has gone to the whole group already. */
	if (!supervisor->ended &&
	    !(info->ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT)))
		kill(supervisor->child.pid, number);
	/* A second SIGTERM gets the result of a command that will not end. */
	if (number == SIGTERM && !supervisor->first_termination)
		supervisor->first_termination = clock_now();
	else if (number == SIGTERM && clock_now() - supervisor->first_termination > INSIST_AFTER)
		event_base_loopbreak(supervisor->base);
}

static void on_signals(evutil_socket_t signals, short what, void *supervisor)
{
	(void)what;
	for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;) {
		if (info.ssi_signo == SIGCHLD)
			reap(supervisor);
		else if ((pid_t)info.ssi_pid != getpid()) /* as our own SIGPIPE would be */
			forward(supervisor, &info);
	}
}

static bool has_descriptors(int count)
{
	AUTO_CLOSE int fd = count ? open("/", O_PATH | O_CLOEXEC) : -1;
	return !count || (fd >= 0 && has_descriptors(count - 1));
}

bool supervisor_init(struct supervisor *supervisor, struct error *error)
{
	struct inheritance *inheritance = &supervisor->inheritance;
	sigset_t set;
	choose_signals(&set);
	supervisor->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	supervisor->base = supervisor->signals < 0 || !has_descriptors(EVENT_BASE_DESCRIPTORS)
				   ? NULL
				   : event_base_new();
	if (!supervisor->base)
		return fail(error, "cannot make an event loop: %m");
	sigprocmask(SIG_BLOCK, &set, &inheritance->mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inheritance->on_child);
	getrlimit(RLIMIT_NOFILE, &inheritance->descriptors);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ inheritance->descriptors.rlim_max,
						   inheritance->descriptors.rlim_max });
	supervisor->signalled = must(event_new(supervisor->base, supervisor->signals,
					       EV_READ | EV_PERSIST, on_signals, supervisor));
	event_add(supervisor->signalled, NULL);
	return true;
}

bool supervisor_fork(struct supervisor *supervisor, const struct launch *launch,
		     const struct controller_paths *paths, bool adopt, struct error *error)
{
	if (!launch->command || !launch->command[0])
		return true;
	if (adopt)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	return child_init(&supervisor->child, launch, paths, &supervisor->inheritance, error);
}

static void on_task_ended(void *context)
{
	struct supervisor *supervisor = context;
	if (--supervisor->living == 0) {
		supervisor->ended = true;
		event_base_loopbreak(supervisor->base);
	}
}

bool supervisor_run(struct supervisor *supervisor, const struct subject *subject,
		    struct error *error)
{
	if (!has_descriptors(HELLO_DESCRIPTORS))
		return fail(error, "cannot start: %m; raise 'ulimit -n'");
	if (supervisor->child.pid && !child_release(&supervisor->child, error))
		return false;
	/* One that came before we took the signals over is passed on like any other. */
	struct signalfd_siginfo early = { .ssi_signo = shield_signal() };
	if (early.ssi_signo && early.ssi_signo != SIGPIPE && early.ssi_signo != SIGXFSZ) {
		forward(supervisor, &early);
		if (!supervisor->child.pid)
			return true;
	}
	if (!supervisor->child.pid) {
		EACH(pid, subject->processes)
			*APPEND(supervisor->watches) =
				watch_create(supervisor->base, *pid, 0, on_task_ended, supervisor);
		EACH(tid, subject->threads)
			*APPEND(supervisor->watches) = watch_create(supervisor->base, *tid, *tid,
								    on_task_ended, supervisor);
		supervisor->living = supervisor->watches.count;
	}
	return event_base_dispatch(supervisor->base) >= 0 ||
	       fail(error, "the event loop failed: %m");
}

/* An escape shows as CPU time that the counters did not cover, but so do a process's last moments
 * in the kernel. */
const char *supervisor_detachment(const struct supervisor *supervisor, uint64_t covered)
{
	uint64_t user = timeval_nanoseconds(supervisor->usage.ru_utime),
		 all = user + timeval_nanoseconds(supervisor->usage.ru_stime);
	if (covered != UINT64_MAX && ((supervisor->changed_identity && covered < all - all / 3) ||
				      user > covered + covered / 8 + TICK_SLACK))
		return ESCAPED;
	return NULL;
}

void supervisor_finish(struct supervisor *supervisor)
{
	if (!supervisor->base)
		return;
	child_finish(&supervisor->child);
	supervisor->reaped = NULL;
	on_signals(supervisor->signals, EV_READ, supervisor);
	EACH(watch, supervisor->watches)
		watch_destroy(*watch);
	free(supervisor->watches.items);
	event_free(supervisor->signalled);
	event_base_free(TAKE(supervisor->base, NULL));
	close(supervisor->signals);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	setrlimit(RLIMIT_NOFILE, &supervisor->inheritance.descriptors);
	sigaction(SIGCHLD, &supervisor->inheritance.on_child, NULL);
	sigprocmask(SIG_SETMASK, &supervisor->inheritance.mask, NULL);
}
