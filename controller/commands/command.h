/* What a subcommand is, and the few things that all of them share. */
#pragma once

#include <argp.h>

#include "base/error.h"

struct command {
	const char *name, *summary;
	/* argv[0] is "perfroi NAME". Gives the exit status. */
	int (*main)(int argc, char **argv);
};

/* Prints the error and gives the status to exit with. */
int command_failed(const struct error *error);

/* Parses options, or exits with a message. Parsing stops at the first word that is not an option,
 * whose index is returned, if `rest_is_command`; otherwise `argp` sees every word. */
int command_parse(const struct argp *argp, int argc, char **argv, bool rest_is_command,
		  void *input);
