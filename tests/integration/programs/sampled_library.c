/* A library whose one function, named by -DNAME, takes page faults. */
#include "oracle.h"

void NAME(volatile char **next, long count);

void NAME(volatile char **next, long count)
{
	touch(next, count);
}
