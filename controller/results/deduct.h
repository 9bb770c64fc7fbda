/* Figures with something taken off. One that cannot be known becomes a null with its reason. */
#pragma once

#include "results/model.h"

#define BELOW_ERROR                                                                                \
	"no net figure: what remains is less than the error of the marks' estimated cost"

/* Whether the result has measured what its marks cost. */
bool result_knows_marks(const struct result *result);
/* Takes off the measured cost of each region's own marks and of those inside it. A remainder that
 * is smaller than its error is null. Totals stay as measured. */
bool result_deduct_marks(struct result *result, struct error *error);
/* Takes each region off the nearest one around it that has the same scope and parameters, as far as
 * that one counted it. Scopes do not mix: one thread's counts are no share of the whole process's
 * time. Totals stay whole. */
void result_deduct_nested(struct result *result);
