/* Joins executions that each counted other events into one run. */
#pragma once

#include "results/model.h"

/* Moves the events that only `pass` has into `run`, whose calls and time stay as they are. */
void passes_join(struct result *run, struct result *pass);
