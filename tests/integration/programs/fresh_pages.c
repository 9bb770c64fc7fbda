/* Calls the region once for each argument, which is its number of pages. */
#include "fresh_pages.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		touch_fresh_pages(strtoul(argv[i], NULL, 10));
	return 0;
}
