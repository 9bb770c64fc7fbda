#include "base/utf8.h"

#include <criterion/criterion.h>
#include <locale.h>
#include <string.h>

Test(utf8, agrees_with_the_c_library)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		cr_skip_test("there is no UTF-8 locale");
	static const unsigned char tails[] = { 0, 'a', 0x80, 0xbf, 0xc2 };
	for (size_t i = 0; i < (size_t)255 * 256 * 25; i++) {
		size_t pair = i / 25;
		const char text[5] = { (char)(1 + pair / 256), (char)pair, (char)tails[i % 5],
				       (char)tails[i / 5 % 5] };
		wchar_t ours, theirs = 0;
		size_t expected = mbrtowc(&theirs, text, strlen(text), &(mbstate_t){ 0 });
		expected = expected <= 4 && theirs <= 0x10ffff ? expected : 0;
		if (utf8_decode(text, &ours) != expected || (expected && ours != theirs))
			cr_assert_fail("case %zu", i);
	}
}
