/* Keeps passwords, tokens, keys and URL credentials out of recorded command lines. */
#pragma once

#include "base/text.h"

#define REDACTED "REDACTED"

/* Replaces each secret value in `command` with REDACTED, unless PERFROI_REDACT is 0. Redacting a
 * command twice changes nothing more. docs/security.md lists the forms that it recognises. */
void redact_command(struct strings *command);
/* Replaces `recorded` with a redacted copy of `arguments`, which ends with a null pointer. */
void record_command(struct strings *recorded, char *const *arguments);
/* A new string: a command line in shell syntax, redacted as redact_command() does. */
[[nodiscard]] char *redact_command_line(const char *line);
