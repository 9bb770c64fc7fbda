/* Calls of a thread region, each of which takes so many page faults. */
#pragma once

#include <perfroi.h>

#include "oracle.h"

static void faults_in(const char *name, long calls, long pages)
{
	volatile char *start = fresh_pages(calls * pages), *next = start;
	for (long i = 0; i < calls; i++) {
		perfroi_begin(name);
		touch(&next, pages);
		perfroi_end(name);
	}
	munmap((void *)start, (calls * pages + 1) * PAGE);
}
