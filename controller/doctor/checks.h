/* Counts workloads whose answers are known, as `perfroi run` would, and judges the counts. */
#pragma once

#include "doctor/machine.h"

/* A wrong count is no error: the diagnosis says so. */
bool checks_run(const struct machine *machine, struct diagnosis *diagnosis, struct error *error);
