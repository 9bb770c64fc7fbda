/* Signals that are to end the work in hand, and not the process. */
#pragma once

#include <signal.h>

enum { STOP_SIGNALS = 10 };

struct shield {
	struct sigaction before[STOP_SIGNALS];
};

/* Between these two, such signals are only noted. One that was ignored stays so, since a command
 * inherits that. */
void shield_init(struct shield *shield);
void shield_finish(struct shield *shield);
/* The last one noted, or 0. */
int shield_signal(void);
