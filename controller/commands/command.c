#include "commands/command.h"

#include <stdio.h>

#include "base/text.h"

int command_failed(const struct error *error)
{
	AUTO_FREE char *message = text_printable(error->message);
	fprintf(stderr, "perfroi: %s\n", message);
	return error->status ? error->status : EXIT_OWN_FAILURE;
}

int command_parse(const struct argp *argp, int argc, char **argv, bool rest_is_command, void *input)
{
	int rest = argc;
	argp_err_exit_status = EXIT_OWN_FAILURE;
	argp_parse(argp, argc, argv, ARGP_IN_ORDER, rest_is_command ? &rest : NULL, input);
	return rest;
}
