/* The daemon's directory, PERFROI_DIR: where it is, and what makes it safe. */
#pragma once

#include <argp.h>

#include "base/error.h"

/* --dir; its input is a `const char *` that starts as NULL. */
extern const struct argp home_options;
/* A new string: the choice if that is not NULL, else PERFROI_DIR, else the user's default. */
char *home_path(const char *chosen);
/* Makes the directory if need be, locks it against a second daemon, and works in it from now on,
 * so that it does not matter what becomes of its path. Gives the lock's descriptor, or -1. */
int home_enter(const char *path, struct error *error);
