/* Runs one command under a session of its own. With an empty command, the session lasts until the
 * tasks that its plan attaches to have ended, or until a signal. */
#pragma once

#include "session/options.h"

struct launch {
	char *const *command;	    /* `{ctl}` and `{ack}` become the FIFOs' paths */
	struct strings environment; /* NAME=VALUE, added to our own */
	const char *pin;	    /* a list of CPUs, or NULL */
	const char *control; /* perf's --control, in place of FIFOs of our own; may be NULL */
	bool no_thp, no_aslr;
	/* The command is a simulator: FIFOs are acked, but the header finds no controller. */
	bool simulated;
	struct session_options session;
	struct sampling *sampling; /* sampling/sampling.h; needed if the session is `sampled` */
};

/* Fills an empty result, with the command, its exit status and the machine's settings too. Sets
 * `*interrupted` if a signal asked us to stop. */
bool launch_run(const struct launch *launch, struct result *result, bool *interrupted,
		struct error *error);
