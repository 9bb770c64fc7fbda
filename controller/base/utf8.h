/* Decodes UTF-8 with no locale, since a static program may find none that it can load. */
#pragma once

#include <stddef.h>
#include <string.h>
#include <wchar.h>

/* The length of the character at `text`, or 0 where it is not UTF-8. */
static inline size_t utf8_decode(const char *text, wchar_t *character)
{
	static const unsigned least[] = { [2] = 0x80, 0x800, 0x10000 };
	unsigned code = (unsigned char)*text;
	*character = (wchar_t)code;
	if (code < 0x80)
		return 1;
	if (code < 0xc0 || code >= 0xf8)
		return 0;
	size_t length = 2 + (code >= 0xe0) + (code >= 0xf0);
	code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	*character = (wchar_t)code;
	return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)
		       ? 0
		       : length;
}

/* The size of the byte order mark that some editors put first, or 0. */
static inline size_t utf8_mark_size(const char *text, size_t size)
{
	return size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
}
