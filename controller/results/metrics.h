/* Derived metrics: the formulas that apply to a result. */
#pragma once

#include "results/formula.h"

struct derived {
	struct metric metric; /* its name says so if it reads an event narrowed to one mode */
	struct formula *formula;
};
struct derivations {
	struct derived *items;
	size_t count;
};

/* The built-in metrics whose events the result has, and then its own. */
void derivations_init(struct derivations *derivations, const struct result *result);
void derivations_finish(struct derivations *derivations);
