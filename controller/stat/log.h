/* Where the counts and the notes go. */
#pragma once

#include "stat/request.h"

/* A stream of its own, buffered, that no command inherits; NULL on failure. */
FILE *log_open(const struct request *request, struct error *error);
/* False if anything that was printed could not be written. */
bool log_flush(const struct request *request, struct error *error);
/* Prints on standard error those that a script which reads the counts there can bear. */
void log_notes(const struct request *request, const struct result *result);
