/* perfroi attach: gives an unmodified program a pair of the daemon's FIFOs. */
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "daemon/client.h"
#include "daemon/home.h"
#include "session/exec_request.h"

/* With no parser of its own, it hands its input to its child. */
static const struct argp argp = {
	.args_doc = "PID\n-- COMMAND [ARGUMENT...]",
	.doc = "Have the daemon measure a program that speaks perf's control protocol. For a PID, print "
	       "the paths of its two FIFOs. A COMMAND is run with them in perf's variables and in "
	       "place of {ctl} and {ack}.\v"
	       "Example:\n  perfroi attach -- python3 service.py {ctl} {ack}",
	.children = (const struct argp_child[]){ { &home_options }, { 0 } },
};

static bool attach(const char *home, char **words, struct error *error)
{
	AUTO_FREE char *ctl = NULL, *ack = NULL;
	uint64_t pid = (uint64_t)getpid();
	if (!*words)
		return fail(error, "name a process, or write 'perfroi attach -- COMMAND'");
	bool is_pid = !words[1] && !words[0][strspn(*words, "0123456789")];
	if ((is_pid && !text_to_count(*words, "PID", 1, INT32_MAX, &pid, error)) ||
	    !client_fifos(home, REQUEST_ATTACH, (pid_t)pid, &ctl, &ack, error))
		return false;
	if (is_pid)
		return (printf("%s\n%s\n", ctl, ack) > 0 && !fflush(stdout)) ||
		       fail(error, "cannot write standard output: %m");
	CLEANUP(exec_request_finish) struct exec_request request;
	exec_request_init(&request, &(struct launch){ .command = words },
			  &(struct controller_paths){ home, ctl, ack }, -1);
	return exec_request_fail(&request, exec_request_run(&request), error);
}

static int attach_main(int argc, char **argv)
{
	struct error error = { 0 };
	const char *chosen = NULL;
	int first = command_parse(&argp, argc, argv, true, &chosen);
	AUTO_FREE char *home = home_path(chosen);
	return attach(home, argv + first, &error) ? 0 : command_failed(&error);
}

const struct command attach_command = { "attach", "Give an unmodified program the daemon's FIFOs",
					attach_main };
