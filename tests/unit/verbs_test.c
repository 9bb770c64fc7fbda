#include <criterion/criterion.h>
#include <fnmatch.h>
#include <perfroi_filter.h>
#include <perfroi_verbs.h>

#include "base/text.h"
#include "seeded.h"

/* Feeds the bytes in random pieces, after each of which the FIFO runs empty. */
static void parse_in_pieces(const char *bytes, size_t size, struct seeded *seeded,
			    struct strings *found)
{
	struct fifo_command command;
	for (size_t at = 0, arrived = 0, taken; arrived < size;) {
		arrived += 1 + seeded_below(seeded, seeded_below(seeded, 2) ? size - arrived : 1);
		for (; (taken = verb_parse(bytes + at, arrived - at, true, &command)); at += taken)
			if (command.verb != VERB_NONE)
				strings_take(found, xasprintf("%d %.*s", command.verb,
							      (int)command.length, command.text));
	}
}

Test(verbs, any_way_of_cutting_the_bytes_gives_the_same_commands)
{
	static const struct {
		const char *text, *argument;
		enum verb verb;
	} commands[] = {
		{ "enable", "", VERB_ENABLE },	     { "DISABLE", "", VERB_DISABLE },
		{ "Ping", "", VERB_PING },	     { "stop", "", VERB_PING },
		{ "enter  a b", "a b", VERB_ENTER }, { "leave\tenable", "enable", VERB_LEAVE },
		{ "enter", "", VERB_ENTER },
	};
	static const char *const ends[] = { "\n", "@", "\r\n", " \n\n", "\n@", "" };
	struct seeded seeded = { { 1 } };
	for (int round = 0; round < 3000; round++) {
		CLEANUP(strings_finish)
		struct strings pieces = { 0 }, expected = { 0 }, found = { 0 };
		for (int i = 0; i < 6; i++) {
			size_t pick = seeded_below(&seeded, LENGTH(commands));
			bool named = commands[pick].verb == VERB_ENTER ||
				     commands[pick].verb == VERB_LEAVE;
			strings_add(&pieces, commands[pick].text);
			strings_add(&pieces, ends[seeded_below(&seeded, LENGTH(ends) - named)]);
			strings_take(&expected, xasprintf("%d %s", commands[pick].verb,
							  commands[pick].argument));
		}
		AUTO_FREE char *bytes = strings_join(&pieces, ""), *shown = xstrdup(bytes);
		size_t size = strlen(bytes);
		for (char *at; (at = memchr(bytes, '@', size));)
			*at = 0;
		parse_in_pieces(bytes, size, &seeded, &found);
		AUTO_FREE char *want = strings_join(&expected, "|"),
			       *got = strings_join(&found, "|");
		cr_assert_str_eq(got, want, "%s gave %s", shown, got);
	}
}

Test(verbs, a_word_that_only_starts_like_a_verb_is_unknown)
{
	struct fifo_command command;
	cr_assert_eq(verb_parse("enabled\n", 8, true, &command), 7);
	cr_assert_eq(command.verb, VERB_UNKNOWN);
	cr_assert_eq(verb_parse("enable", 6, false, &command), 0, "an argument may follow");
}

static void random_text(struct seeded *seeded, const char *const *atoms, size_t count, char *text)
{
	*text = 0;
	for (size_t left = seeded_below(seeded, 6); left; left--)
		text = stpcpy(text, atoms[seeded_below(seeded, count)]);
}

Test(filter, a_glob_matches_as_fnmatch_does)
{
	static const char *const globs[] = { "a",     "b",    "*",   "?",   "[ab]", "[!a]",
					     "[a-c]", "[]a]", "\\*", "\\,", "-" };
	static const char *const letters[] = { "a", "b", "c", "*", "]", ",", "-" };
	struct seeded seeded = { { 2 } };
	int matches = 0;
	for (int round = 0; round < 100000; round++) {
		char glob[64] = "", name[64] = "";
		random_text(&seeded, globs, LENGTH(globs), glob);
		random_text(&seeded, letters, LENGTH(letters), name);
		bool expected = fnmatch(glob, name, 0) == 0;
		matches += expected;
		cr_assert_eq(perfroi_glob_matches(glob, name, strlen(name)), expected, "%s on %s",
			     glob, name);
	}
	cr_assert_gt(matches, 1000);
}
