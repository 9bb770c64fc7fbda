#include "base/size.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *after_blanks(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

bool size_parse(const char *text, const char *what, uint64_t *size, struct error *error)
{
	static const char prefixes[] = "kmgt";
	const char *digits = after_blanks(text);
	char *end;
	long double value = strtold(digits, &end); /* holds any 64-bit number exactly */
	bool decimal = end > digits && strspn(digits, "0123456789.") == (size_t)(end - digits);

	const char *rest = after_blanks(end);
	const char *prefix = *rest ? strchr(prefixes, tolower((unsigned char)*rest)) : NULL;
	if (prefix) {
		value *= (long double)(UINT64_C(1024) << 10 * (prefix - prefixes));
		rest += tolower((unsigned char)rest[1]) == 'i' ? 2 : 1;
	}
	rest += tolower((unsigned char)*rest) == 'b';
	if (!decimal || *after_blanks(rest))
		return fail(error, "%s takes a size such as 4096, 64k or 1.5GiB, not '%s'", what,
			    text);
	if (value >= 0x1p63L)
		return fail(error, "%s takes a size below 2^63, not '%s'", what, text);
	*size = (uint64_t)(value + 0.5L);
	if (!prefix && (long double)*size != value)
		return fail(error, "%s takes a whole number of bytes, not '%s'", what, text);
	return true;
}
