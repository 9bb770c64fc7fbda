/* Does what `perf stat` would with a request: the runs, their gate and their timers. */
#pragma once

#include "stat/request.h"

struct outcome {
	int status;
	int signal; /* that interrupted us, or 0 */
};

bool stat_conduct(struct request *request, struct outcome *outcome, struct error *error);
