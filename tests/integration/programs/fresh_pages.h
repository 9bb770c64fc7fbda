/* A region whose page faults are known: one for each page. */
#pragma once

#include <perfroi.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch_fresh_pages(size_t pages)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (pages + 1) * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	PERFROI_BEGIN("touch");
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	PERFROI_END("touch");
	munmap((void *)memory, size);
}
