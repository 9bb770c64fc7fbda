#include "session/options.h"

#include <inttypes.h>
#include <perfroi_block.h>
#include <string.h>

#include "base/option.h"
#include "results/settings.h"

enum { ONLY = 0x500, EXCLUDE, SKIP };

static bool add_glob(struct strings *globs, const char *glob, struct error *error)
{
	if (!*glob)
		return fail(
			error,
			"--only and --exclude take a glob such as 'solve*', and this one is empty");
	strings_add(globs, glob);
	AUTO_FREE char *list = strings_join(globs, ",");
	return strlen(list) < PERFROI_MAX_FILTER ||
	       fail(error, "the globs are too long: the limit is %d bytes", PERFROI_MAX_FILTER - 1);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct filter *filter = state->input;
	struct error error = { 0 };
	if (key == ONLY || key == EXCLUDE)
		return option_check(
			state,
			add_glob(key == ONLY ? &filter->only : &filter->exclude, value, &error),
			&error);
	if (key == SKIP)
		return option_check(
			state, text_to_count(value, "--skip", 0, INT64_MAX, &filter->skip, &error),
			&error);
	return ARGP_ERR_UNKNOWN;
}

const struct argp filter_options = {
	(const struct argp_option[]){
		{ "only", ONLY, "GLOB", 0,
		  "Count only regions whose names match; may be repeated" },
		{ "exclude", EXCLUDE, "GLOB", 0, "Leave out regions whose names match" },
		{ "skip", SKIP, "N", 0, "Leave out the first N calls of each region" },
		{ 0 },
	},
	parse,
};

void filter_record(const struct filter *filter, struct properties *settings)
{
	settings_set_globs(settings, "only", &filter->only);
	settings_set_globs(settings, "exclude", &filter->exclude);
	if (filter->skip)
		properties_set(settings, "skip", "%" PRIu64, filter->skip);
}

void filter_finish(struct filter *filter)
{
	strings_finish(&filter->only);
	strings_finish(&filter->exclude);
}
