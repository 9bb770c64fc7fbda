/* The input is the text of one level's option, which its length chooses. */
#include <stdlib.h>

#include "simulators/geometry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	const char *texts[LEVELS + 1] = { 0 };
	struct geometry levels[LEVELS];
	struct error error = { 0 };
	texts[size % (LEVELS + 1)] = text;
	if (!geometry_parse(levels, texts, texts[LEVELS], &error))
		return 0;
	for (enum level i = 0; i < LEVELS; i++)
		if ((!levels[i].sets && i != L2 && i != STLB) || !levels[i].ways ||
		    levels[i].sets > (1 << 24) / levels[i].ways ||
		    __builtin_popcountll(levels[i].block) != 1)
			abort();
	return 0;
}
