/* Ordinary code in nested regions of both kinds, each of ten million instructions or more. */
#include <perfroi.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 1 << 16, NUMBERS = 1 << 21 };

static unsigned keys[KEYS];
static volatile char composite[NUMBERS];

static int order(const void *a, const void *b)
{
	return (*(const unsigned *)a > *(const unsigned *)b) -
	       (*(const unsigned *)a < *(const unsigned *)b);
}

static void sort(unsigned seed)
{
	PERFROI_SCOPE("sort");
	for (size_t i = 0; i < KEYS; i++)
		keys[i] = seed = seed * 1664525 + 1013904223;
	qsort(keys, KEYS, sizeof *keys, order);
}

static size_t sieve(void)
{
	PERFROI_SCOPE("sieve");
	size_t primes = 0;
	for (size_t n = 2; n * n < NUMBERS; n++)
		for (size_t multiple = n * n; multiple < NUMBERS && !composite[n]; multiple += n)
			composite[multiple] = 1;
	PERFROI_BEGIN("count");
	for (size_t n = 2; n < NUMBERS; n++)
		primes += !composite[n];
	PERFROI_END("count");
	return primes;
}

int main(void)
{
	PERFROI_ENABLE("solve");
	for (unsigned seed = 1; seed <= 3; seed++)
		sort(seed);
	size_t primes = sieve();
	PERFROI_DISABLE("solve");
	printf("%zu %u\n", primes, keys[0]);
}
