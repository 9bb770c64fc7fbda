/* Reads a text file that a user saved. */
#pragma once

#include "base/error.h"

/* All of its text, without a byte-order mark; NULL if it is unreadable, huge or not text. */
char *textfile_read(const char *path, struct error *error);
