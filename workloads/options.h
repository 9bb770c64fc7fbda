/* The command line of a workload. */
#pragma once

#include "workload.h"

/* Gives the workload's defaults, changed by the options, or exits with a message. */
struct settings options_parse(const struct workload *workload, int argc, char **argv);
