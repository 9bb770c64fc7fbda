/* The letters after an event's name, as in `cycles:upp` and `cpu/event=0x3c/k`. */
#pragma once

#include "events/events.h"

bool modifiers_valid(const char *letters);
/* The length of the name before its modifiers. */
size_t modifiers_start(const char *text);
bool modifiers_apply(struct counted_event *event, const char *letters, struct error *error);
