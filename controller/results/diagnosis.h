/* What `perfroi doctor` finds. Its strings live as long as the program, as reasons do. */
#pragma once

#include "results/model.h"

struct ability {
	const char *name;
	bool available;
	const char *detail; /* may be NULL */
};

struct obstacle {
	const char *name, *effect, *remedy;
};

enum check_outcome { CHECK_OK, CHECK_WRONG, CHECK_SKIPPED };
extern const char *const check_outcome_names[3];

/* A measured figure, and the range in which a sound counter puts it. */
struct check {
	const char *name, *what;
	double least, most;
	double measured;    /* NAN where there is a reason */
	const char *reason; /* why it was skipped, or got no count */
	enum check_outcome outcome;
};

struct diagnosis {
	struct properties settings;
	ARRAY(struct ability) abilities;
	ARRAY(struct obstacle) obstacles;
	ARRAY(struct check) checks;
};

size_t diagnosis_count(const struct diagnosis *diagnosis, enum check_outcome outcome);
/* As JSON; docs/doctor.md lists its fields. */
void diagnosis_write(const struct diagnosis *diagnosis, FILE *out);
void diagnosis_finish(struct diagnosis *diagnosis);
