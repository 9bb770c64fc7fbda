/* Finds programs as the shell does. */
#pragma once

/* A new string, or NULL with errno set. A name that has a slash is its own path. */
char *program_path(const char *name);
