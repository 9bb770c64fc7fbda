#include "results/merge_labels.h"

#include <stdlib.h>

#include "results/order.h"
#include "results/settings.h"

#define COMMAND_PARAM "command"

constexpr int BUILD_LABEL_LENGTH = 12;

/* The build comes first. The filters follow these. */
static const char *const model_settings[] = { "build_id", "l1i",  "l1d",       "l2",	  "llc",
					      "tlb",	  "stlb", "page_size", "qemu_cpu" };

/* A null pointer past the last. */
static const char *get_setting_name(size_t index)
{
	return index < LENGTH(model_settings) ? model_settings[index]
					      : filter_settings[index - LENGTH(model_settings)];
}

static bool has_param(const struct merge_input *input, const char *name)
{
	EACH(point, input->points)
		if (properties_get(point, name))
			return true;
	return false;
}

/* One point of one input. */
struct labelled_point {
	struct properties params; /* with the command */
	const struct merge_input *input;
};

static size_t measure_builds(const struct labelled_point *point)
{
	return strlen(settings_get_builds(&point->input->settings) ?: "");
}

/* Among equal points, the input with the most builds comes first. */
static int compare_points(const void *left, const void *right)
{
	const struct labelled_point *a = left, *b = right;
	return properties_compare(&a->params, &b->params)
		       ?: ORDER(measure_builds(b), measure_builds(a));
}

static uint32_t find_conflicts(const struct properties *a, const struct properties *b)
{
	uint32_t conflicts = builds_differ(settings_get_builds(a), settings_get_builds(b));
	for (size_t i = 1; get_setting_name(i); i++)
		if (order_text(properties_get(a, get_setting_name(i)),
			       properties_get(b, get_setting_name(i))))
			conflicts |= 1u << i;
	return conflicts;
}

/* The settings that an earlier merge made parameters. A user's own, such as `--param l2=1M`, is not
 * mixed. */
static uint32_t find_earlier_labels(const struct merge_input *input)
{
	uint32_t labels = 0;
	for (size_t i = 0; get_setting_name(i); i++)
		if (has_param(input, get_setting_name(i)) &&
		    (!i || !order_text(properties_get(&input->settings, get_setting_name(i)),
				       MIXED_SETTING)))
			labels |= 1u << i;
	return labels;
}

void merge_labels_choose(struct merge_labels *labels, const struct merge_inputs *inputs)
{
	ARRAY(struct labelled_point) points = {};
	const char *first_command = nullptr;
	*labels = (struct merge_labels){};
	EACH(input, *inputs) {
		if (input->covered_by || input->root)
			continue;
		first_command = first_command ?: input->command;
		labels->by_command |= strcmp(first_command, input->command) != 0 ||
				      has_param(input, COMMAND_PARAM);
		labels->by_setting |= find_earlier_labels(input);
		EACH(params, input->points) {
			struct labelled_point *point = APPEND(points);
			point->input = input;
			properties_set(&point->params, COMMAND_PARAM, "%s", input->command);
			properties_copy(&point->params, params);
		}
	}
	if (points.count)
		qsort(points.items, points.count, sizeof *points.items, compare_points);
	const struct labelled_point *first = points.items;
	EACH(point, points)
		if (properties_compare(&first->params, &point->params))
			first = point;
		else if (first->input != point->input)
			labels->by_setting |=
				find_conflicts(&first->input->settings, &point->input->settings);
	EACH(point, points)
		properties_finish(&point->params);
	free(points.items);
}

static char *abbreviate_builds(const char *builds)
{
	CLEANUP(strings_finish) struct strings ids = {};
	strings_split(&ids, builds, ",");
	EACH(id, ids)
		(*id)[strnlen(*id,
			      BUILD_LABEL_LENGTH +
				      (text_starts_with(*id, "hash-") ? strlen("hash-") : 0))] = 0;
	return strings_join(&ids, ",");
}

void merge_labels_get(const struct merge_labels *labels, const struct merge_input *input,
		      struct properties *label)
{
	if (labels->by_command && !has_param(input, COMMAND_PARAM))
		properties_set(label, COMMAND_PARAM, "%s", input->command);
	for (size_t i = 0; get_setting_name(i); i++) {
		const char *name = get_setting_name(i);
		const char *value = i ? properties_get(&input->settings, name)
				      : settings_get_builds(&input->settings);
		if (!value || !(labels->by_setting >> i & 1) || has_param(input, name))
			continue;
		AUTO_FREE char *builds = i ? nullptr : abbreviate_builds(value);
		properties_set(label, name, "%s", builds ?: value);
	}
}
