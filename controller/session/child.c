/* Until its exec, the child shares our memory. A fork would copy the page tables of all results so
 * far, and the exec would free that copy inside the command's measured time. */
#include "session/child.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpus.h"

constexpr size_t MIN_STACK_SIZE = 64 << 10;

/* What the child reads. It stays unchanged until the child has closed its end of the channel. */
struct child_setup {
	struct exec_request request;
	struct launch launch;
	struct inheritance inheritance;
	struct cpus cpus; /* of `launch.pin` */
	int parent_end, child_end;
	char *stack;
};

enum child_step { STEP_PIN, STEP_NO_THP, STEP_NO_ASLR, STEP_EXEC };

/* Sent just before the exec, and after a step that failed. */
struct child_report {
	uint64_t start_time;
	enum child_step step;
	int error_number;
};

/* Returns the step that failed, or STEP_EXEC. */
static enum child_step apply_settings(const struct child_setup *setup)
{
	if (setup->launch.pin && !cpus_confine(&setup->cpus))
		return STEP_PIN;
	if (setup->launch.no_thp && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		return STEP_NO_THP;
	if (setup->launch.no_aslr && personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE) < 0)
		return STEP_NO_ASLR;
	return STEP_EXEC;
}

/* It shares errno and the heap with our thread. So it never allocates, and until it is released,
 * while that thread runs on, it makes only system calls that cannot fail. */
[[gnu::no_sanitize("address")]] static int run_child(void *argument)
{
	const struct child_setup *setup = argument;
	char byte;
	syscall(SYS_close, setup->parent_end);
	if (syscall(SYS_read, setup->child_end, &byte, 1) != 1)
		return EXIT_OWN_FAILURE;
	struct child_report report = { .step = apply_settings(setup) };
	if (report.step == STEP_EXEC) {
		setrlimit(RLIMIT_NOFILE, &setup->inheritance.descriptors);
		sigaction(SIGCHLD, &setup->inheritance.on_child, nullptr);
		report.start_time = clock_now();
		send(setup->child_end, &report, sizeof report, MSG_NOSIGNAL);
		sigprocmask(SIG_SETMASK, &setup->inheritance.mask, nullptr);
		report.error_number = exec_request_run(&setup->request);
	} else {
		report.error_number = errno;
	}
	send(setup->child_end, &report, sizeof report, MSG_NOSIGNAL);
	return EXIT_OWN_FAILURE;
}

static void setup_destroy(struct child_setup **setup)
{
	if (!*setup)
		return;
	exec_request_finish(&(*setup)->request);
	free((*setup)->stack);
	free(TAKE(*setup, nullptr));
}

static pid_t clone_child(struct child_setup *setup)
{
	/* For a script with no #! line, execvpe() copies the arguments' pointers to the stack. */
	const size_t size = MIN_STACK_SIZE + 16 * setup->request.arguments.count;
	char *top = (setup->stack = must(malloc(size))) + size;
	const pid_t pid = clone(run_child, top, CLONE_VM | SIGCHLD, setup);
	/* qemu-user lets only threads share memory. */
	return pid < 0 && errno == EINVAL ? clone(run_child, top, SIGCHLD, setup) : pid;
}

bool child_init(struct child *child, const struct launch *launch,
		const struct controller_paths *paths, const struct inheritance *inheritance,
		struct error *error)
{
	CLEANUP(setup_destroy) struct child_setup *setup = xcalloc(1, sizeof *setup);
	if (launch->pin && !cpus_parse(&setup->cpus, launch->pin, error))
		return false;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(error, "cannot start %s: %m", launch->command[0]);
	AUTO_CLOSE int parent_end = setup->parent_end = ends[0],
		       child_end = setup->child_end = ends[1];
	setup->launch = *launch;
	setup->inheritance = *inheritance;
	exec_request_init(&setup->request, launch, paths, child_end);
	const pid_t pid = clone_child(setup);
	if (pid < 0)
		fail(error, "cannot start %s: %m", launch->command[0]);
	exec_request_close_fifos(&setup->request);
	if (pid > 0)
		*child = (struct child){ pid, TAKE(parent_end, -1), .setup = TAKE(setup, nullptr) };
	return pid > 0;
}

static bool fail_for_step(const struct child_setup *setup, const struct child_report *report,
			  struct error *error)
{
	const char *cause = strerror(report->error_number);
	switch (report->step) {
	case STEP_PIN:
		return fail(error, "cannot run on CPUs %s: %s", setup->launch.pin, cause);
	case STEP_NO_THP:
		return fail(error, "cannot turn huge pages off: %s", cause);
	case STEP_NO_ASLR:
		return fail(error, "cannot turn ASLR off: %s", cause);
	default:
		return exec_request_fail(&setup->request, report->error_number, error);
	}
}

bool child_release(struct child *child, struct error *error)
{
	struct child_report report = {};
	send(child->channel, "", 1, MSG_NOSIGNAL);
	/* Waits for the channel to close, so that the time does not wake us. */
	while (poll(&(struct pollfd){ child->channel }, 1, -1) < 0 && errno == EINTR)
		;
	while (read(child->channel, &report, sizeof report) == sizeof report)
		child->lifetime.start = report.start_time;
	if (report.error_number)
		return fail_for_step(child->setup, &report, error);
	close_at(&child->channel);
	setup_destroy(&child->setup);
	return true;
}

void child_finish(struct child *child)
{
	if (child->pid > 0 && child->channel >= 0) {
		close_at(&child->channel);
		while (waitpid(child->pid, nullptr, 0) < 0 && errno == EINTR)
			;
	}
	setup_destroy(&child->setup);
}
