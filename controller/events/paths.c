#include "events/paths.h"

#include <glob.h>
#include <string.h>

void paths_matching(struct strings *paths, const char *folder, const char *pattern)
{
	AUTO_FREE char *whole = xcalloc(2 * strlen(folder) + strlen(pattern) + 2, 1);
	char *end = whole;
	for (; *folder; *end++ = *folder++)
		if (strchr("\\*?[{", *folder))
			*end++ = '\\';
	sprintf(end, "/%s", pattern);

	glob_t found;
	if (glob(whole, GLOB_BRACE, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		strings_add(paths, found.gl_pathv[i]);
	globfree(&found);
}
