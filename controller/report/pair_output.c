#include "report/pair_output.h"

#include <string.h>

#include "base/file.h"
#include "base/input_files.h"
#include "report/comparison_table.h"
#include "report/correlation.h"
#include "report/formats.h"

static const struct pair_format {
	const char *name, *extension;
	enum { STYLED, CSV, CHART, JSON } kind;
	const struct style *style;
	enum chart_format chart;
} formats[] = {
	{ "table", "txt", STYLED, &style_text },
	{ "markdown", "md", STYLED, &style_markdown },
	{ "latex", "tex", STYLED, &style_latex },
	{ "csv", "csv", CSV },
	{ "html", "htm", CHART, .chart = CHART_HTML },
	{ "svg", "svg", CHART, .chart = CHART_SVG },
	{ "json", "json", JSON },
};

static const struct pair_format *format_called(const char *word)
{
	for (size_t i = 0; i < LENGTH(formats); i++)
		if (!strcasecmp(word, formats[i].name) || !strcasecmp(word, formats[i].extension))
			return &formats[i];
	return NULL;
}

bool pair_output_prepare(struct pair_output *output, bool has_json, const struct strings *inputs,
			 struct error *error)
{
	const struct chart_choice *chart = &output->chart;
	const char *plot_option = chart->plot	     ? "plot"
				  : chart->event     ? "plot-event"
				  : chart->region    ? "plot-region"
				  : chart->parameter ? "plot-parameter"
				  : chart->statistic ? "plot-statistic"
						     : nullptr;
	output->format = format_called(report_get_format_name(output->format_name, output->path));
	if (!output->format || (output->format->kind == JSON && !has_json))
		return report_refuse_format(
			output->format_name, output->path,
			has_json ? "table, json, csv, markdown, latex, html or svg"
				 : "table, csv, markdown, latex, html or svg",
			error);
	if (plot_option && output->format->chart != CHART_SVG)
		return fail(error, "--%s does not apply to --format %s", plot_option,
			    output->format->name);
	EACH(input, *inputs)
		input_files_add(*input);
	return file_check(output->path, false, error);
}

bool comparison_output(const struct comparison *comparison, const struct pair_output *output,
		       struct error *error)
{
	const struct pair_format *format = output->format;
	CLEANUP(file_finish) struct file file = { 0 };
	if (!file_open(&file, output->path, error))
		return false;
	if (format->kind == STYLED)
		comparison_print(comparison, format->style, file.stream);
	else if (format->kind == CSV)
		comparison_print_csv(comparison, file.stream);
	else if (!chart_comparison(comparison, format->chart, &output->chart, file.stream, error))
		return false;
	if (format->kind == CSV || format->chart == CHART_SVG)
		comparison_print_qualifiers(comparison, format->kind != CSV, &style_text, stderr);
	if (comparison->verdict && (strcmp(output->path, "-") != 0 || format != formats))
		fprintf(stderr, "perfroi: %s\n", verdict_text(comparison->verdict));
	return file_commit(&file, error);
}

bool correlation_output(const struct correlation *correlation, const struct pair_output *output,
			struct error *error)
{
	const struct pair_format *format = output->format;
	CLEANUP(file_finish) struct file file = { 0 };
	if (!file_open(&file, output->path, error))
		return false;
	if (format->kind == STYLED)
		correlation_print(correlation, format->style, file.stream);
	else if (format->kind == CSV)
		correlation_print_csv(correlation, file.stream);
	else if (format->kind == JSON)
		correlation_write(correlation, file.stream);
	else if (!chart_correlation(correlation, format->chart, &output->chart, file.stream, error))
		return false;
	if (!file_commit(&file, error))
		return false;
	if (format->kind == CSV || format->chart == CHART_SVG)
		correlation_print_remarks(correlation, &style_text, stderr);
	return true;
}
