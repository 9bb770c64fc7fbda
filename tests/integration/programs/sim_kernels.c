/* sim_kernels NAME SIZE: ordinary code of several kinds, in one region. */
#include <perfroi.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static long sort(int *numbers, long count)
{
	qsort(numbers, count, sizeof *numbers, compare);
	return numbers[count / 2];
}

static long tree(int *numbers, long count)
{
	void *root = NULL;
	long repeated = 0;
	for (long i = 0; i < count / 2; i++)
		repeated += *(int **)tsearch(&numbers[i], &root, compare) != &numbers[i];
	return repeated;
}

static long text(int *numbers, long count)
{
	regex_t pattern;
	char line[64];
	long matches = 0;
	regcomp(&pattern, "(12|a[0-9]+b).*[c-f]$", REG_EXTENDED | REG_NOSUB);
	for (long i = 0; i < count / 4; i++) {
		snprintf(line, sizeof line, "%d %x", numbers[i], numbers[count - 1 - i]);
		matches += !regexec(&pattern, line, 0, NULL, 0);
	}
	regfree(&pattern);
	return matches;
}

static long matrix(int *numbers, long count)
{
	long side = 1;
	unsigned sum = 0;
	while (side * side * side < 100 * count && 2 * (side + 1) * (side + 1) <= count)
		side++;
	const unsigned *a = (unsigned *)numbers, *b = a + side * side;
	for (long i = 0; i < side; i++)
		for (long j = 0; j < side; j++)
			for (long k = 0; k < side; k++)
				sum += a[i * side + k] * b[k * side + j];
	return sum;
}

static void *nothing(void *unused)
{
	return unused;
}

static long threads(int *numbers, long count)
{
	pthread_t thread;
	pthread_create(&thread, NULL, nothing, NULL);
	pthread_join(thread, NULL);
	return sort(numbers, count);
}

static long marks(int *numbers, long count)
{
	for (long i = 0; i < count; i++) {
		PERFROI_BEGIN("empty");
		PERFROI_END("empty");
	}
	return *numbers;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		long (*run)(int *numbers, long count);
	} kernels[] = { { "sort", sort },     { "tree", tree },	      { "text", text },
			{ "matrix", matrix }, { "threads", threads }, { "marks", marks } };
	__auto_type kernel = &kernels[0];
	while (strcmp(kernel->name, argv[argc - 2]) != 0)
		kernel++;
	long count = atol(argv[argc - 1]);
	int *numbers = calloc(count, sizeof *numbers);
	for (long i = 0; kernel->run != marks && i < count; i++)
		numbers[i] = rand();
	PERFROI_BEGIN("kernel");
	long answer = kernel->run(numbers, count);
	PERFROI_END("kernel");
	printf("%ld\n", answer);
	free(numbers);
	return 0;
}
