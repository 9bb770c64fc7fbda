#include "results/settings.h"

#include <stdlib.h>

#include "results/order.h"

constexpr size_t MAX_BUILD_COUNT = 64;

const char *const filter_settings[] = { "only",		  "exclude",	"skip",
					"subject",	  "skip_dumps", "report_only",
					"report_exclude", "report_top", nullptr };

void settings_set_globs(struct properties *settings, const char *name, const struct strings *lists)
{
	CLEANUP(strings_finish) struct strings globs = {};
	EACH(list, *lists)
		for (const char *start = *list, *end; *start; start = end + strspn(end, ", ")) {
			for (end = start; *end && *end != ',';)
				end += 1 + (*end == '\\' && end[1]);
			strings_take(&globs, xstrndup(start, end - start));
		}
	strings_sort_unique(&globs);
	AUTO_FREE char *text = strings_join(&globs, ",");
	if (globs.count)
		properties_set(settings, name, "%s", text);
}

char *settings_format_filters(const struct properties *settings)
{
	CLEANUP(properties_finish) struct properties filters = {};
	for (const char *const *name = filter_settings; *name; name++)
		if (properties_get(settings, *name))
			properties_set(&filters, *name, "%s", properties_get(settings, *name));
	return properties_text(&filters);
}

const char *settings_get_builds(const struct properties *settings)
{
	return properties_get(settings, "build_ids") ?: properties_get(settings, "build_id");
}

static size_t unite_builds(struct strings *builds, const char *a, const char *b)
{
	strings_split(builds, a ?: "", ",");
	strings_split(builds, b ?: "", ",");
	strings_sort_unique(builds);
	return builds->count;
}

void settings_add_builds(struct properties *settings, const char *builds)
{
	CLEANUP(strings_finish) struct strings all = {};
	if (!builds || !order_text(builds, settings_get_builds(settings)))
		return;
	unite_builds(&all, builds, settings_get_builds(settings));
	while (all.count > MAX_BUILD_COUNT)
		free(all.items[--all.count]);
	AUTO_FREE char *text = strings_join(&all, ",");
	properties_set(settings, "build_ids", "%s", text);
}

bool builds_differ(const char *a, const char *b)
{
	CLEANUP(strings_finish) struct strings both = {}, in_a = {}, in_b = {};
	const size_t count = unite_builds(&both, a, b);
	return count > unite_builds(&in_a, a, nullptr) && count > unite_builds(&in_b, b, nullptr);
}

void settings_merge(struct properties *into, const struct properties *from)
{
	settings_add_builds(into, settings_get_builds(from));
	CLEANUP(properties_finish) struct properties added = {};
	EACH(setting, *into)
		if (order_text(setting->value, properties_get(from, setting->name)) &&
		    strcmp(setting->name, "build_ids") != 0)
			free(TAKE(setting->value, xstrdup(MIXED_SETTING)));
	EACH(setting, *from)
		if (!properties_get(into, setting->name))
			properties_set(&added, setting->name, MIXED_SETTING);
	EACH(setting, added)
		*APPEND(*into) = TAKE(*setting, (struct property){});
	if (added.count)
		properties_sort(into);
}
