/* The files that this process reads or runs, which no output may replace. Safe on any thread. */
#pragma once

#include "base/error.h"

/* `-` is standard input. The file need not exist. */
void input_files_add(const char *path);
/* Adds the program, as found on PATH, and any file that an argument names, alone, in a list, or
 * after a short option, `=`, `@` or a shell's operator. `arguments` ends with a null pointer. */
void input_files_add_command(char *const *arguments);
/* Fails if `output` leads, by any path or link, to an input, to perfroi itself, or to the file of
 * standard input. */
[[nodiscard]] bool input_files_check_output(const char *output, struct error *error);
