/* Finds the flat steps in a curve of time against size. */
#pragma once

#include "base/memory.h"

struct sample {
	double x, y;
};
/* In ascending order of x. */
struct curve {
	struct sample *items;
	size_t count;
};

/* Interference only ever adds time, and more memory is never faster: so no sample may lie above
 * a later one. */
void curve_lower(struct curve *curve);
/* Replaces each inner sample by the median of it and its neighbours. */
void curve_smooth(struct curve *curve);
/* The y of the last sample at or before x, or else of the first. The curve is not empty. */
double curve_at(const struct curve *curve, double x);
void curve_finish(struct curve *curve);

struct stair {
	double height;	    /* in its middle */
	double first, last; /* the x at both ends of the flat part */
	/* The last x before the curve is well on its way to the next stair; 0 if the curve stays
	 * flat. */
	double edge;
};
struct stairs {
	struct stair *items;
	size_t count;
};

/* A stair is flat while x doubles, and the next is at least `rise` times as high. */
void stairs_find(struct stairs *stairs, const struct curve *curve, double rise);
void stairs_finish(struct stairs *stairs);
