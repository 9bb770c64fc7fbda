#include "options.h"

#include <inttypes.h>
#include <string.h>

#include "base/option.h"
#include "base/size.h"
#include "base/text.h"

#define MOST_BYTES (UINT64_C(1) << 40)
#define AT(member) offsetof(struct settings, member)

enum { FIRST_KEY = 256 };

/* `argument` also tells the kind: SIZE, N, one of `a|b|c`, or else text. */
static const struct knob {
	const char *name, *argument;
	size_t offset;
	uint64_t least, most;
	const char *doc;
} knobs[] = {
	{ "size", "SIZE", AT(size), 1, MOST_BYTES, "Bytes of memory, such as 64k, 1M or 1.5GiB" },
	{ "stride", "SIZE", AT(stride), 1, 1 << 30, "Bytes from one access to the next" },
	{ "lines", "N", AT(lines), 1, 1 << 30, "The number of lines, in place of a size" },
	{ "skew", "SIZE", AT(skew), 0, 1 << 30, "Move every second line by this many bytes" },
	{ "order", "random|strided", AT(order), .doc = "One random cycle, or ascending addresses" },
	{ "loads", "N", AT(loads), 1, MOST_BYTES, "Loads in a trial" },
	{ "block", "N", AT(block), 0, MOST_BYTES,
	  "First touches in each thread region; 0 for none" },
	{ "access", "read|lines|write|stream", AT(access),
	  .doc = "Read every byte, read one word of each line of --stride bytes, write every byte, "
		 "or write past the caches" },
	{ "passes", "N", AT(passes), 1, 1 << 30, "Passes over the memory in a trial" },
	{ "threads", "N", AT(threads), 1, 1024, "Threads, among which the memory is divided" },
	{ "length", "SIZE", AT(length), 8, MOST_BYTES, "Bytes to copy: whole words of 8" },
	{ "source-offset", "SIZE", AT(source_offset), 0, 1 << 30,
	  "Alignment of the source: its bytes past the start of a page" },
	{ "dest-offset", "SIZE", AT(dest_offset), 0, 1 << 30,
	  "Alignment of the destination: its bytes past the start of a page" },
	{ "kernel", "GLOB,...", AT(kernel), .doc = "The kernels to run, in place of all" },
	{ "vector", "NAME", AT(vector),
	  .doc = "In place of the widest: sse2, avx2, avx512, neon, sve or rvv" },
	{ "count", "N", AT(count), 4, MOST_BYTES, "Instructions in a trial" },
	{ "rows", "N", AT(rows), 1, 1 << 14, "Rows, and columns, of each matrix" },
	{ "pages", "auto|small|huge", AT(pages),
	  .doc = "auto takes transparent huge pages if the kernel gives them; huge fails if not" },
	{ "trials", "N", AT(trials), 1, 1 << 24, "Times to do the measured work" },
};

static bool is_number(const struct knob *knob)
{
	return knob->most != 0;
}

static bool is_choice(const struct knob *knob)
{
	return strchr(knob->argument, '|') != NULL;
}

static bool set_choice(const struct knob *knob, const char *text, uint64_t *value,
		       struct error *error)
{
	CLEANUP(strings_finish) struct strings choices = { 0 };
	strings_split(&choices, knob->argument, "|");
	for (*value = 0; *value < choices.count; ++*value)
		if (!strcasecmp(text, choices.items[*value]))
			return true;
	return fail(error, "--%s takes %s, not '%s'", knob->name, knob->argument, text);
}

static bool set(const struct knob *knob, const char *text, void *member, struct error *error)
{
	AUTO_FREE char *what = xasprintf("--%s", knob->name);
	uint64_t *value = member;
	if (is_choice(knob))
		return set_choice(knob, text, value, error);
	if (!strcmp(knob->argument, "SIZE"))
		return size_parse(text, what, value, error) &&
		       ((knob->least <= *value && *value <= knob->most) ||
			fail(error, "%s takes from %" PRIu64 " to %" PRIu64 " bytes, not '%s'",
			     what, knob->least, knob->most, text));
	if (is_number(knob))
		return text_to_count(text, what, knob->least, knob->most, value, error);
	*(const char **)member = text;
	return true;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct error error = { 0 };
	if (key == 'q')
		return option_check(
			state, freopen("/dev/null", "w", stdout) || fail(&error, "/dev/null: %m"),
			&error);
	if (key < FIRST_KEY || key >= FIRST_KEY + (int)LENGTH(knobs))
		return ARGP_ERR_UNKNOWN;
	const struct knob *knob = &knobs[key - FIRST_KEY];
	return option_check(state, set(knob, text, (char *)state->input + knob->offset, &error),
			    &error);
}

static char *describe(const struct knob *knob, const struct settings *defaults)
{
	const uint64_t *value = (const void *)((const char *)defaults + knob->offset);
	if (is_choice(knob)) {
		CLEANUP(strings_finish) struct strings choices = { 0 };
		strings_split(&choices, knob->argument, "|");
		return xasprintf("%s (default: %s)", knob->doc, choices.items[*value]);
	}
	if (is_number(knob) && *value)
		return xasprintf("%s (default: %" PRIu64 ")", knob->doc, *value);
	return xstrdup(knob->doc);
}

struct settings options_parse(const struct workload *workload, int argc, char **argv)
{
	CLEANUP(strings_finish) struct strings taken = { 0 }, docs = { 0 };
	struct argp_option options[LENGTH(knobs) + 2] = { { "quiet", 'q',
							    .doc = "Print only errors" } };
	struct argp_option *next = options + 1;
	struct settings settings = workload->defaults;
	strings_split(&taken, workload->options, " ");
	for (size_t i = 0; i < LENGTH(knobs); i++)
		EACH(name, taken)
			if (!strcmp(*name, knobs[i].name)) {
				strings_take(&docs, describe(&knobs[i], &settings));
				*next++ = (struct argp_option){ knobs[i].name, FIRST_KEY + (int)i,
								knobs[i].argument, 0,
								docs.items[docs.count - 1] };
			}
	AUTO_FREE char *doc = xasprintf("%s.\v%s", workload->summary, workload->details);
	argp_parse(&(struct argp){ options, parse, NULL, doc }, argc, argv, 0, NULL, &settings);
	return settings;
}
