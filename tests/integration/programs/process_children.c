/* in-turn, at-once or afterwards: when two workers run process regions under the path of "phase".
 */
#include <perfroi.h>
#include <pthread.h>
#include <string.h>

static struct perfroi_context phase;
static pthread_barrier_t both_open;

static void *run_worker(void *is_first)
{
	perfroi_adopt(&phase);
	if (is_first) {
		PERFROI_ENABLE("a");
		pthread_barrier_wait(&both_open);
		PERFROI_DISABLE("a");
	} else {
		PERFROI_ENABLE("b");
		pthread_barrier_wait(&both_open);
		PERFROI_DISABLE("b");
	}
	perfroi_adopt(NULL);
	return NULL;
}

static void run_workers(unsigned concurrency)
{
	pthread_t first, second;
	pthread_barrier_init(&both_open, NULL, concurrency);
	pthread_create(&first, NULL, run_worker, &phase);
	if (concurrency == 1)
		pthread_join(first, NULL);
	pthread_create(&second, NULL, run_worker, NULL);
	if (concurrency > 1)
		pthread_join(first, NULL);
	pthread_join(second, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	const int afterwards = !strcmp(argv[1], "afterwards");
	PERFROI_ENABLE("phase");
	perfroi_capture(&phase);
	if (!afterwards)
		run_workers(strcmp(argv[1], "at-once") ? 1 : 2);
	PERFROI_DISABLE("phase");
	if (afterwards)
		run_workers(1);
	return 0;
}
