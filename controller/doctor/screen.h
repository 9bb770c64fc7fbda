/* A diagnosis for people. */
#pragma once

#include "results/diagnosis.h"

void screen_print(const struct diagnosis *diagnosis, FILE *out);
