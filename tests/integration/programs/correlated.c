/* Nested regions of both kinds, with a known number of page faults in each. */
#include <perfroi.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch(int pages)
{
	size_t size = (size_t)getpagesize();
	while (pages--)
		*(volatile char *)mmap(NULL, size, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

int main(void)
{
	touch(1);
	PERFROI_ENABLE("solve");
	touch(1000);
	for (int i = 0; i < 2; i++) {
		PERFROI_BEGIN("row");
		touch(500);
		PERFROI_END("row");
	}
	PERFROI_DISABLE("solve");
	return 0;
}
