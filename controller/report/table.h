/* The table that ends a run: regions as a tree, then totals and notes. */
#pragma once

#include "results/model.h"

void table_print(const struct result *result, FILE *out);
