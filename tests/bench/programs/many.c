/* many REGIONS THREADS: each thread in turn calls each region four times, a hundred regions to a
 * parent. */
#include <perfroi.h>
#include <pthread.h>

#include "../../integration/programs/oracle.h"

static void *call_all(void *regions)
{
	for (long i = 0; i < 4 * *(long *)regions; i++) {
		char parent[32], name[32];
		snprintf(parent, sizeof parent, "phase %ld", i / 400);
		snprintf(name, sizeof name, "kernel %ld", i / 4);
		perfroi_begin(parent);
		perfroi_begin(name);
		PERFROI_WORK(i < 4);
		perfroi_end(name);
		perfroi_end(parent);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	long regions = strtol(argv[1], NULL, 10);
	for (long left = strtol(argv[2], NULL, 10); left; left--) {
		pthread_t thread;
		CHECK(!pthread_create(&thread, NULL, call_all, &regions));
		CHECK(!pthread_join(thread, NULL));
	}
}
