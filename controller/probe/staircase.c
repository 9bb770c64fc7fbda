#include "probe/staircase.h"

#include <math.h>
#include <stdlib.h>

static const double FLAT = 1.25;
/* Pages that fall on a cache's sets at random make up to a third of the loads miss at its own size,
 * and about half at the next step. */
static const double MISSES = 0.4;
/* That share of the way to a distant stair would lie beyond any level between that is too narrow to
 * be seen. */
static const double MOST_CLIMB = 2.5;

void curve_lower(struct curve *curve)
{
	for (size_t i = curve->count; i-- > 1;)
		curve->items[i - 1].y = fmin(curve->items[i - 1].y, curve->items[i].y);
}

void curve_smooth(struct curve *curve)
{
	double before = curve->count ? curve->items[0].y : 0;
	for (size_t i = 1; i + 1 < curve->count; i++) {
		double own = curve->items[i].y, after = curve->items[i + 1].y;
		curve->items[i].y = fmax(fmin(before, own), fmin(fmax(before, own), after));
		before = own;
	}
}

double curve_at(const struct curve *curve, double x)
{
	size_t i = 0;
	while (i + 1 < curve->count && curve->items[i + 1].x <= x)
		i++;
	return curve->items[i].y;
}

void curve_finish(struct curve *curve)
{
	free(curve->items);
}

static double edge_of(const struct stair *stair, const struct curve *curve, double next_height)
{
	double limit = fmin(stair->height + MISSES * (next_height - stair->height),
			    MOST_CLIMB * stair->height);
	double edge = stair->last;
	EACH(sample, *curve)
		if (sample->x > edge) {
			if (sample->y > limit)
				break;
			edge = sample->x;
		}
	return edge;
}

void stairs_find(struct stairs *stairs, const struct curve *curve, double rise)
{
	const struct sample *samples = curve->items;
	double reached = 0; /* the height at the end of the last flat part */
	for (size_t start = 0, first = 0, last; first < curve->count; first++) {
		for (last = first; last + 1 < curve->count; last++)
			if (samples[last + 1].y > FLAT * samples[first].y)
				break;
		if (samples[last].x < 2 * samples[first].x)
			continue;
		/* A smaller rise, such as a TLB's within a cache, continues the same stair. */
		if (!stairs->count || samples[(first + last) / 2].y >= rise * reached) {
			APPEND(*stairs);
			start = first;
		}
		stairs->items[stairs->count - 1] =
			(struct stair){ samples[(start + last) / 2].y, samples[start].x,
					samples[last].x };
		reached = samples[last].y;
		first = last;
	}
	EACH(stair, *stairs)
		if (stair + 1 < stairs->items + stairs->count)
			stair->edge = edge_of(stair, curve, stair[1].height);
		else if (samples[curve->count - 1].y >= rise * reached)
			stair->edge = edge_of(stair, curve, samples[curve->count - 1].y);
}

void stairs_finish(struct stairs *stairs)
{
	free(stairs->items);
}
