/* perfroi stop: ends the daemon. */
#include "base/memory.h"
#include "commands/command.h"
#include "daemon/home.h"
#include "daemon/request.h"

/* With no parser of its own, it hands its input to its child. */
static const struct argp argp = {
	.doc = "End the daemon, and wait until it has written every result. Its targets carry on.\v"
	       "Example:\n  perfroi stop && perfroi report results/server.4711.json",
	.children = (const struct argp_child[]){ { &home_options }, { 0 } },
};

static int stop_main(int argc, char **argv)
{
	CLEANUP(reply_finish) struct reply reply = { 0 };
	struct error error = { 0 };
	const char *chosen = NULL;
	command_parse(&argp, argc, argv, false, &chosen);
	AUTO_FREE char *home = home_path(chosen);
	return request_make(home, REQUEST_STOP, 0, &reply, &error) ? 0 : command_failed(&error);
}

const struct command stop_command = { "stop", "End the daemon, with every result written",
				      stop_main };
