/* Calls the library that it was linked with, if any, and each that it is given, twice. */
#include <dlfcn.h>
#include <perfroi.h>

#include "oracle.h"

__attribute__((weak)) void library_work(volatile char **next);

int main(int argc, char **argv)
{
	volatile char *next = fresh_pages(1000);
	settle_in();
	PERFROI_BEGIN("host");
	if (library_work)
		library_work(&next);
	for (int i = 2; i < 2 * argc; i++) {
		void *library = dlopen(argv[i / 2], RTLD_NOW);
		CHECK(library);
		((void (*)(volatile char **))dlsym(library, "library_work"))(&next);
		dlclose(library);
	}
	PERFROI_END("host");
}
