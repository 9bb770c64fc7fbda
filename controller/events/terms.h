/* What stands between the slashes of `pmu/event=0x3c,umask=1,name=x/`. */
#pragma once

#include "events/pmu.h"
#include "events/source.h"

/* Adds an encoding for this PMU. LOOKUP_UNKNOWN, for a name that it lacks, fills the error too. */
enum lookup terms_encode(struct counted_event *event, const struct pmu *pmu, const char *terms,
			 struct error *error);
/* The term `name`, whose value may be quoted. */
bool terms_rename(struct counted_event *event, const char *name, struct error *error);
/* For an event that has no fields: only `name`, `period` and `freq`. */
bool terms_apply_common(struct counted_event *event, const char *terms, struct error *error);
/* Whether the PMU has one thing to report, and so is written as `ibs_op//`. */
bool terms_are_optional(const char *pmu);
