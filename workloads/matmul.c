/* Multiplies square matrices by the textbook's three loops: 2 n^3 floating-point operations. */
#include <inttypes.h>
#include <perfroi.h>
#include <stdio.h>
#include <string.h>

#include "platform.h"

/* The operands are volatile so that the compiler neither vectorises nor reorders the loops. */
static __attribute__((noinline)) void multiply(int64_t n, const volatile double *a,
					       const volatile double *b, double *c)
{
	for (int64_t i = 0; i < n; i++)
		for (int64_t j = 0; j < n; j++) {
			double sum = 0;
#pragma GCC unroll 1 /* unrolled, it spills registers, which adds loads and stores */
			for (int64_t k = 0; k < n; k++)
				sum += a[i * n + k] * b[k * n + j];
			c[i * n + j] = sum;
		}
}

/* With a[i][k] = i + k and b[k][j] = k - j, every sum is a whole number that a double holds. */
static bool check(int64_t n, const double *c, struct error *error)
{
	int64_t sum = n * (n - 1) / 2, squares = n * (n - 1) * (2 * n - 1) / 6;
	for (int64_t i = 0; i < n; i++)
		for (int64_t j = 0; j < n; j++)
			if (c[i * n + j] != (double)(squares + (i - j) * sum - i * j * n))
				return fail(error, "element %" PRId64 ", %" PRId64 " is wrong", i,
					    j);
	return true;
}

static bool run(const struct settings *settings, struct error *error)
{
	int64_t n = (int64_t)settings->rows;
	uint64_t operations = 2 * n * n * n;
	AUTO_UNMAP struct buffer buffer = { 0 };
	if (!buffer_init(&buffer, 3 * n * n * sizeof(double), settings->pages, error))
		return false;
	double *a = (double *)buffer.start, *b = a + n * n, *c = b + n * n;
	for (int64_t i = 0; i < n; i++)
		for (int64_t j = 0; j < n; j++) {
			a[i * n + j] = (double)(i + j);
			b[i * n + j] = (double)(i - j);
		}
	if (!buffer_confirm(&buffer, error))
		return false;
	multiply((int64_t)lesser(n, 16), a, b, c);
	memset(c, 0xff, n * n * sizeof *c);

	PERFROI_ENABLE("matmul");
	for (uint64_t trial = 0; trial < settings->trials; trial++) {
		PERFROI_BEGIN("multiply");
		multiply(n, a, b, c);
		PERFROI_WORK(operations);
		PERFROI_END("multiply");
	}
	PERFROI_WORK(operations * settings->trials);
	PERFROI_DISABLE("matmul");
	if (!check(n, c, error))
		return false;
	printf("%" PRIu64 " floating-point operations a trial\n", operations);
	return true;
}

const struct workload matmul_workload = {
	.name = "matmul",
	.summary = "Multiply two square matrices of doubles, naively",
	.details =
		"Regions: matmul, and in it the thread region multiply for each trial. A unit of "
		"work is a floating-point operation: N rows take 2 N^3 of them, 2 N^3 loads and "
		"N^2 stores.\n\n"
		"Example: perfroi run -- perfroi-workload matmul --rows 512",
	.options = "rows pages trials",
	.defaults = { .rows = 256, .pages = PAGES_SMALL, .trials = 1 },
	.run = run,
};
