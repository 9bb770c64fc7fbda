/* A shared library with a region of its own. */
#include <perfroi.h>

#include "sim_spin.h"

void library_region(void)
{
	PERFROI_BEGIN(__func__);
	SPIN(3);
	PERFROI_END(__func__);
}
