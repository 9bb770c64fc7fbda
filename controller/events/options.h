/* The options that choose what is counted: -e, -M and --metric. */
#pragma once

#include <argp.h>

#include "events/selection.h"

/* Its input is a struct event_selection, which is complete once parsing has ended. */
extern const struct argp event_options;
