/* Shares the hardware's counters and breakpoints out among events. */
#pragma once

#include "counting/plan.h"

/* Gives each event of this kind a bin whose members fit together, keeping groups whole. With
 * `copies` 2, they fit for a thread and the tree at once. Gives the number of bins. An event that
 * fits nowhere gets a reason. With `heed_pins`, every bin fits beside the pinned events. */
size_t pack_events(struct plan *plan, enum event_kind kind, int copies, bool heed_pins);
/* Whether all the countable events of this kind fit so many times. */
bool pack_fits_whole(struct plan *plan, enum event_kind kind, int copies);
/* Gives a reason in threads to the breakpoints for which the tree leaves no room. */
void pack_thread_breakpoints(struct plan *plan);
