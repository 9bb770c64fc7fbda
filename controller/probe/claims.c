#include "probe/claims.h"

#include <string.h>
#include <unistd.h>

#include "base/size.h"
#include "base/text.h"

static uint64_t number_in(const char *directory, int index, const char *name)
{
	AUTO_FREE char *text = text_of_file("%s/index%d/%s", directory, index, name);
	struct error ignored = { 0 };
	uint64_t number;
	return text && size_parse(text, name, &number, &ignored) ? number : 0;
}

struct claims claims_read(const char *directory)
{
	struct claims claims = { .page = sysconf(_SC_PAGESIZE) };
	for (int index = 0; index < 2 * CACHE_LEVELS; index++) {
		AUTO_FREE char *type = text_of_file("%s/index%d/type", directory, index);
		uint64_t level = number_in(directory, index, "level");
		if (!type || !strcmp(type, "Instruction") || level < 1 || level > CACHE_LEVELS)
			continue;
		claims.sizes[level - 1] = number_in(directory, index, "size");
		if (claims.sizes[level - 1] > claims.largest)
			claims.largest = claims.sizes[level - 1];
		if (level == 1) {
			claims.line = number_in(directory, index, "coherency_line_size");
			claims.ways = number_in(directory, index, "ways_of_associativity");
		}
	}
	return claims;
}
