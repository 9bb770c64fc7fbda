/* A library, or a second file of a program, that has marks. */
#include <perfroi.h>

#include "oracle.h"

#ifndef NAME
#define NAME "library"
#endif

void library_work(volatile char **next)
{
	PERFROI_BEGIN(NAME);
	touch(next, 3);
	PERFROI_END(NAME);
}
