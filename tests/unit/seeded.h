/* Repeatable random numbers for property tests. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

struct seeded {
	unsigned short state[3];
};

static inline uint64_t seeded_bits(struct seeded *seeded)
{
	uint64_t high = (uint32_t)jrand48(seeded->state);
	return high << 32 | (uint32_t)jrand48(seeded->state);
}

static inline uint64_t seeded_below(struct seeded *seeded, uint64_t limit)
{
	return seeded_bits(seeded) % limit;
}
