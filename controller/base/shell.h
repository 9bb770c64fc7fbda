/* Shows a command as it would be typed. */
#pragma once

#include "base/text.h"

/* A new string, with each word quoted where a shell would otherwise change it. */
char *shell_line(const struct strings *command);
