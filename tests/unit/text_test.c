#include <criterion/criterion.h>

#include "base/text.h"

Test(text, split_trims_and_ends_like_an_argv)
{
	CLEANUP(strings_finish) struct strings strings = { 0 };
	strings_split(&strings, " a, b ,,c,d,e\r\n", ",");
	AUTO_FREE char *joined = strings_join(&strings, "|");
	cr_assert_str_eq(joined, "a|b|c|d|e");
	cr_assert_null(strings.items[strings.count]);
}

Test(text, printable_keeps_letters_and_escapes_the_rest)
{
	AUTO_FREE char *text = text_printable("\xc3\xa9\x1b[0m\xff\xc2\x9b\xed\xa0\x80");
	cr_assert_str_eq(text, "\xc3\xa9\\x1b[0m\\xff\\xc2\\x9b\\xed\\xa0\\x80");
}

Test(text, distance_counts_a_swap_once)
{
	cr_assert_eq(text_distance("cylces", "CYCLES"), 1);
	cr_assert_eq(text_distance("kitten", "sitting"), 3);
	cr_assert_eq(text_distance("", "abc"), 3);
}

Test(text, counts_are_whole_and_in_range)
{
	struct error error;
	uint64_t count;
	cr_assert(text_to_count(" 12 ", "-r", 1, 12, &count, &error));
	cr_assert_eq(count, 12);
	const char *refused[] = { "", "-1", "13", "0", "1.5", "99999999999999999999999" };
	for (size_t i = 0; i < LENGTH(refused); i++)
		cr_assert_not(text_to_count(refused[i], "-r", 1, 12, &count, &error));
}
