/* The one way to fail: return false and fill an error, which only a command prints. */
#pragma once

#include <stdbool.h>

enum { EXIT_OWN_FAILURE = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

struct error {
	char message[1024]; /* the thing, the cause and the remedy */
	int status;	    /* the exit status to use; 0 stands for EXIT_OWN_FAILURE */
};

/* Fills the error and returns false. `%m` is errno's text; errno is kept. An argument may be the
 * error's own message, which puts context around it. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
