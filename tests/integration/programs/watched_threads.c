/* Two threads that write to one odd address, 100 and 20 times, once a line has come on standard
 * input; then a child writes 3 times. With an argument it starts at once. It first prints the
 * second thread's id. */
#include <perfroi.h>
#include <pthread.h>
#include <sys/wait.h>

#include "oracle.h"

#define ADDRESS ((volatile long *)0x314159000)

static pthread_barrier_t start;

static void write_times(int times)
{
	while (times--)
		*ADDRESS = times;
}

static void *second(void *unused)
{
	printf("%d\n", gettid());
	fflush(stdout);
	pthread_barrier_wait(&start);
	write_times(20);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	(void)argv;
	CHECK(mmap((void *)ADDRESS, PAGE, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == ADDRESS);
	pthread_barrier_init(&start, NULL, 2);
	CHECK(!pthread_create(&thread, NULL, second, NULL));
	CHECK(argc > 1 || getchar() == '\n');
	PERFROI_ENABLE("both");
	pthread_barrier_wait(&start);
	PERFROI_BEGIN("first");
	write_times(100);
	PERFROI_END("first");
	pthread_join(thread, NULL);
	PERFROI_DISABLE("both");
	if (!fork()) {
		write_times(3);
		_exit(0);
	}
	wait(NULL);
}
