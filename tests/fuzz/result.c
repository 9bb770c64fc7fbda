/* A result that can be read can be shown in every text format, read again once written, and
 * compared, correlated and merged with that copy. */
#include <stdlib.h>

#include "analysis/comparison.h"
#include "analysis/correlation.h"
#include "report/view.h"
#include "results/json.h"
#include "results/merge_jobs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void join(struct result *a, struct result *b)
{
	struct error error = { 0 };
	CLEANUP(comparison_options_finish) struct comparison_options options = { 0 };
	CLEANUP(comparison_finish) struct comparison comparison = { 0 };
	comparison_add_gate(&options, "time=5%", false, &error);
	comparison_init(&comparison, a, b, &options, &error);

	CLEANUP(correlation_finish) struct correlation correlation = { 0 };
	const struct suite suites[] = { { "a", { &(struct benchmark){ "", *a }, 1 } },
					{ "b", { &(struct benchmark){ "", *b }, 1 } } };
	correlation_init(&correlation, suites, &(struct correlation_options){ 0 }, &error);

	CLEANUP(merger_finish) struct merger merger = { 0 };
	CLEANUP(result_finish) struct result merged = { 0 };
	if (merger_add(&merger, a, "a", &(struct properties){}, &error) &&
	    merger_add(&merger, b, "b", &(struct properties){}, &error))
		merger_conclude(&merger, &merged, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(result_finish) struct result result = { 0 }, again = { 0 };
	struct error error = { 0 };
	if (!result_parse(&result, (const char *)data, size, &error))
		return 0;
	struct view view = { .net = size & 1,
			     .self = size & 2,
			     .statistics = size & 4,
			     .top = size & 8 ? 2 : 0,
			     .breakdown = (enum breakdown)(size % 3) };
	if (!view_apply(&view, &result, &error))
		return 0;

	AUTO_FREE char *text = NULL;
	size_t length;
	AUTO_FCLOSE FILE *out = open_memstream(&text, &length);
	if (!result_write(&result, out, &error) || !result_parse(&again, text, length, &error))
		abort();
	report_printer *const formats[] = { report_table, report_markdown, report_latex, report_csv,
					    report_folded };
	for (size_t i = 0; i < LENGTH(formats); i++)
		formats[i](&result, &view, out, &error);
	join(&result, &again);
	return 0;
}
