/* Finds the inputs of a merge whose work other inputs hold too. */
#pragma once

#include "results/merge_input.h"

/* Sets each input's `covered_by`, `root`, `depth` and `has_descendants`. Fails where two inputs
 * share only a part of their work, since neither can be split. */
[[nodiscard]] bool merge_select(struct merge_inputs *inputs, struct error *error);
