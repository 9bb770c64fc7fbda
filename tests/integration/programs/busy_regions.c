/* REGIONS STEPS FIRST_STEPS: regions that each make a chain of multiplications, in one call. */
#include <perfroi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	unsigned long regions = strtoul(argv[1], NULL, 10), value = 3;
	for (unsigned long region = 0; region < regions; region++) {
		unsigned long steps = strtoul(argv[region ? 2 : 3], NULL, 10);
		char name[32];
		snprintf(name, sizeof name, "r%lu", region);
		perfroi_begin(name);
		for (unsigned long step = 0; step < steps; step++) {
			value *= value;
			__asm__ volatile("" : "+r"(value));
		}
		perfroi_end(name);
	}
	return 0;
}
