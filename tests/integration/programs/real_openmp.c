/* Preloaded into a program built with gcc -fopenmp: marks each parallel construct and each thread's
 * share of it. */
#include <dlfcn.h>
#include <perfroi.h>

struct construct {
	void (*body)(void *);
	void *data;
};

static void share(void *argument)
{
	const struct construct *construct = argument;
	PERFROI_SCOPE("share");
	construct->body(construct->data);
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
	static __typeof__(GOMP_parallel) *parallel;
	if (!parallel)
		parallel = dlsym(RTLD_NEXT, "GOMP_parallel");
	PERFROI_ENABLE("parallel");
	parallel(share, &(struct construct){ body, data }, threads, flags);
	PERFROI_DISABLE("parallel");
}
