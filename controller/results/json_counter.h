/* A counter and its statistics as JSON. */
#pragma once

#include "results/json_fields.h"

enum detail {
	DETAIL_NULLS = 1, /* unknown statistics are null rather than left out */
	DETAIL_HISTOGRAM = 2,
};

/* Null unless it is known. */
void json_set_amount(json_t *object, const char *key, bool known, uint64_t count, double scale);
/* `expected` is the number of calls that a reader will assume. */
void json_set_statistics(json_t *object, const struct distribution *calls, uint64_t expected,
			 double scale, unsigned detail);
json_t *json_of_counter(const struct counter *counter, const struct quantity *event, uint64_t calls,
			unsigned detail);
