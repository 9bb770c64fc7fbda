#include "report/formats.h"

#include <string.h>

#include "base/file.h"
#include "base/option.h"
#include "results/json.h"
#include "results/metrics.h"
#include "results/migration.h"
#include "results/remarks.h"

static bool report_json(const struct result *result, const struct view *view, FILE *out,
			struct error *error)
{
	(void)view;
	return result_write(result, out, error);
}

static bool report_html(const struct result *result, const struct view *view, FILE *out,
			struct error *error)
{
	return chart_result(result, CHART_HTML, &view->chart, out, error);
}

static bool report_svg(const struct result *result, const struct view *view, FILE *out,
		       struct error *error)
{
	/* A plot has one measure, which is by default the one that --metric or --event asked for.
	 */
	const int index =
		view->events.count ? result_find_event(result, view->events.items[0]) : -1;
	AUTO_FREE char *label = index < 0 ? nullptr : quantity_label(&result->events.items[index]);
	CLEANUP(derivations_finish) struct derivations derivations;
	derivations_init(&derivations, result);
	struct chart_choice choice = view->chart;
	EACH(derived, derivations)
		if (view->metrics.count && !choice.event &&
		    text_starts_with(derived->metric.name, view->metrics.items[0].name) &&
		    strchr(": ", derived->metric.name[strlen(view->metrics.items[0].name)]))
			choice.event = derived->metric.name;
	choice.event = choice.event ?: label;
	return chart_result(result, CHART_SVG, &choice, out, error);
}

/* The options that every format accepts, and those that choose and alter whole regions. */
#define COMMON_OPTIONS "format output only exclude event "
#define REGION_OPTIONS COMMON_OPTIONS "sort top self net "
#define ROW_OPTIONS REGION_OPTIONS "inclusive metric threads ranks runs stats per cutoff "

static const struct report_format {
	const char *name, *extension;
	report_printer *print;
	const char *options;
	bool self;	/* it always shows self costs */
	bool has_notes; /* or else they go to standard error */
} formats[] = {
	{ "table", "txt", report_table, ROW_OPTIONS "hot", .has_notes = true },
	{ "csv", "csv", report_csv, ROW_OPTIONS },
	{ "markdown", "md", report_markdown, ROW_OPTIONS "hot", .has_notes = true },
	{ "latex", "tex", report_latex, ROW_OPTIONS "hot", .has_notes = true },
	{ "folded", "collapsed", report_folded, REGION_OPTIONS, .self = true },
	{ "json", "json", report_json, REGION_OPTIONS "inclusive metric", .has_notes = true },
	{ "html", "htm", report_html, REGION_OPTIONS "inclusive metric", .has_notes = true },
	{ "svg", "svg", report_svg, REGION_OPTIONS "inclusive metric " CHART_OPTION_NAMES },
	{ "trace", "pftrace", report_trace, COMMON_OPTIONS "inclusive" },
};

static const struct report_format *find_format(const char *name)
{
	for (size_t i = 0; i < LENGTH(formats); i++)
		if (!strcasecmp(name, formats[i].name) || !strcasecmp(name, formats[i].extension))
			return &formats[i];
	return nullptr;
}

bool report_is_format_extension(const char *path)
{
	const struct report_format *format = find_format(path_get_extension(path) ?: "");
	return format && format->print != report_table && format->print != report_json;
}

const char *report_get_format_name(const char *format_option, const char *output)
{
	return format_option ?: path_get_extension(output) ?: "table";
}

bool report_refuse_format(const char *format_option, const char *output, const char *known_names,
			  struct error *error)
{
	if (format_option)
		return fail(error, "there is no format '%s'; --format takes %s", format_option,
			    known_names);
	return fail(error,
		    "-o %s: there is no format '%s'; choose one with --format, which takes %s",
		    output, path_get_extension(output), known_names);
}

static bool is_given(const struct strings *options, const char *name)
{
	EACH(option, *options)
		if (!strcmp(*option, name))
			return true;
	return false;
}

static bool check_options(const struct report_format *format, const struct view *view,
			  const struct strings *options, struct error *error)
{
	const char *refused = option_find_unaccepted(options, format->options);
	if (refused)
		return fail(error, "--%s does not apply to --format %s", refused, format->name);
	if (view->hot_spots && view->statistics)
		return fail(
			error,
			"--hot does not apply to --stats, --per or --cutoff, which list no hot spots");
	if (view->sort && !view->top &&
	    (format->print == report_html || format->print == report_svg))
		return fail(
			error,
			"--sort applies to --format %s only with --top, since plots have their own order",
			format->name);
	return true;
}

/* For a format that has no room for what qualifies its figures. */
static void print_qualifiers(const struct result *result)
{
	constexpr size_t MAX_REMARK_COUNT = 100;
	CLEANUP(strings_finish) struct strings lines = {};
	char *outcome = outcome_text(result);
	if (outcome)
		strings_take(&lines, outcome);
	result_list_adjustments(result, &lines);
	EACH(note, result->notes)
		strings_take(&lines, note_format(note));
	size_t count = 0;
	EACH(region, result->regions) {
		AUTO_FREE char *remarks =
			tally_format_remarks(result, *region, &(*region)->all, true);
		if (!*remarks || count++ >= MAX_REMARK_COUNT)
			continue;
		AUTO_FREE char *path = strings_join(&(*region)->path, "/");
		AUTO_FREE char *params = properties_text(&(*region)->params);
		strings_take(&lines,
			     xasprintf("%s%s%s: %s", path, *params ? " " : "", params, remarks));
	}
	if (count > MAX_REMARK_COUNT)
		strings_take(&lines,
			     xasprintf("%zu more regions have remarks, which --format table shows",
				       count - MAX_REMARK_COUNT));
	EACH(line, lines) {
		AUTO_FREE char *printable = text_printable(*line);
		fprintf(stderr, "perfroi: note: %s\n", printable);
	}
}

bool report_write(struct view view, const char *format_option, const char *output,
		  const struct strings *options, struct error *error)
{
	const struct report_format *format =
		find_format(report_get_format_name(format_option, output));
	if (!format) {
		CLEANUP(strings_finish) struct strings names = {};
		for (size_t i = 0; i < LENGTH(formats); i++)
			strings_add(&names, formats[i].name);
		AUTO_FREE char *list = strings_join(&names, ", ");
		return report_refuse_format(format_option, output, list, error);
	}
	CLEANUP(result_finish) struct result result = { 0 };
	CLEANUP(file_finish) struct file file = { 0 };
	if (!check_options(format, &view, options, error) ||
	    !result_read(&result, view.input, error))
		return false;
	if (result.self && !view.self && is_given(options, "inclusive"))
		return fail(
			error,
			"--inclusive needs the result as it was measured, and this one holds self costs");
	view.self |= format->self;
	if (format->print == report_json && !result.run_ids.count)
		result_infer_run_id(&result, view.input); /* so that merge knows it for a copy */
	if (format->print == report_json || format->print == report_html)
		view_record_filters(&view, &result);
	if (!file_open(&file, output, error) || !view_apply(&view, &result, error) ||
	    !format->print(&result, &view, file.stream, error) || !file_commit(&file, error))
		return false;
	result.self &= !format->self; /* which goes without saying */
	if (!format->has_notes)
		print_qualifiers(&result);
	return true;
}
