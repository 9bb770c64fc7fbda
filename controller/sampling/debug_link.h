/* Finds the separate debug file that an ELF file's .gnu_debuglink names. */
#pragma once

#include <stdint.h>

/* Looks where gdb does, for a file that has the checksum. Gives its descriptor and, as a new
 * string, its path; or -1. */
int debug_link_open(const char *file, const char *link, uint32_t checksum, char **path);
