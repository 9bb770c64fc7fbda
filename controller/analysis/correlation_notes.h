/* What makes two sides less alike than they look, as notes of a result. */
#pragma once

#include "analysis/correlation_regions.h"

extern const char *const side_names[SIDES];

void remark_on_failures(struct result *remarks, const struct suite *suite, enum side side);
void remark_on_benchmarks(struct result *remarks, const struct benchmark *const benchmarks[SIDES]);
void remark_on_match(struct result *remarks, const struct match *match,
		     const struct located *const located[SIDES]);
void remark_on_measure(struct result *remarks, const struct measure *measure);
/* These append what keeps a limit from being met, whatever the errors are. */
void list_suite_gaps(struct strings *gaps, const struct suite *suite, enum side side);
void list_region_gaps(struct strings *gaps, const struct match *match,
		      const struct located *const located[SIDES]);
