/* An outer region that faults 3 times itself and 5 times in each of 4 inner calls, and then a
 * region that holds nothing but marks. */
#include <perfroi.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char *next;
static long page;

static void touch(int pages)
{
	for (; pages > 0; pages--, next += page)
		*next = 1;
}

int main(void)
{
	page = sysconf(_SC_PAGESIZE);
	next = mmap(NULL, 24 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next == MAP_FAILED)
		return 1;
	touch(1);
	PERFROI_ENABLE("all");
	PERFROI_BEGIN("outer");
	touch(3);
	for (int i = 0; i < 4; i++) {
		PERFROI_SCOPE("inner");
		PERFROI_WORK(5);
		touch(5);
	}
	PERFROI_END("outer");
	PERFROI_BEGIN("marks");
	for (int i = 0; i < 100000; i++) {
		PERFROI_SCOPE("empty");
	}
	PERFROI_END("marks");
	PERFROI_DISABLE("all");
}
