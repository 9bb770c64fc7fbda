/* What is needed to repeat a run: the machine's settings. */
#pragma once

#include "results/model.h"

/* Records the CPU, the kernel, our privilege and version, and the settings that move counts. */
void settings_record(struct properties *settings);
