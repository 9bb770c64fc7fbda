/* The report for people: its heading, its sections and its notes. */
#include "report/table.h"

#include <string.h>

#include "base/shell.h"
#include "report/page.h"
#include "results/remarks.h"

enum { BRIEF_REGIONS = 60, BRIEF_NOTES = 20, LONGEST_COMMAND = 200 };

static void find_what_varies(struct page *page, struct properties *constant)
{
	bool scopes[LENGTH(scope_names)] = { false };
	EACH(row, page->rows.list)
		scopes[row->region->scope] |= row->region->path.count > 0;
	page->both_scopes = scopes[SCOPE_THREAD] && scopes[SCOPE_PROCESS];
	EACH(name, page->rows.params) {
		const char *first = NULL;
		bool varies = false;
		EACH(row, page->rows.list) {
			const char *value = properties_get(&row->region->params, *name);
			first = first ?: value;
			varies |= value ? strcmp(value, first) != 0
					: row->region != &page->result->total;
		}
		if (varies)
			strings_add(&page->varied, *name);
		else
			properties_set(constant, *name, "%s", first);
	}
}

static void print_heading(struct page *page, const struct properties *constant)
{
	const struct result *result = page->result;
	CLEANUP(strings_finish) struct strings facts = { 0 };
	AUTO_FREE char *command = shell_line(&result->command);
	AUTO_FREE char *outcome = outcome_text(result);
	if (constant->count)
		strings_take(&facts, properties_text(constant));
	if (result->source && strcmp(result->source, "perf_event") != 0)
		strings_take(&facts, xasprintf("source: %s", result->source));
	if (outcome)
		strings_add(&facts, outcome);
	const struct region *whole =
		result->points.count ? result->points.items[0] : &result->total;
	if (whole->runs.count > 1)
		strings_add(&facts, "summed over the runs");
	result_list_adjustments(result, &facts);
	AUTO_FREE char *details = strings_join(&facts, "; ");
	page_say(page, "Cost of %.*s%s%s%s%s", LONGEST_COMMAND, *command ? command : "the run",
		 strlen(command) > LONGEST_COMMAND ? "..." : "", *details ? " (" : "", details,
		 *details ? ")" : "");
}

static void print_notes(struct page *page)
{
	const struct result *result = page->result;
	size_t count = result->notes.count,
	       shown = page->brief && count > BRIEF_NOTES ? BRIEF_NOTES : count;
	for (size_t i = 0; i < shown; i++) {
		AUTO_FREE char *text = note_format(&result->notes.items[i]);
		page_say(page, "note: %s", text);
	}
	if (shown < count)
		page_say(page, "%zu more notes: 'perfroi report' shows them all.", count - shown);
}

static void print_page(struct page page)
{
	CLEANUP(properties_finish) struct properties constant = { 0 };
	rows_init(&page.rows, page.result, page.view, page.brief ? BRIEF_REGIONS : 0);
	if (!page.rows.list.count)
		*APPEND(page.rows.list) =
			(struct row){ &page.result->total, &page.result->total.all };
	find_what_varies(&page, &constant);
	print_heading(&page, &constant);
	if (page.style == &style_text)
		fputc('\n', page.out);
	(page.view->statistics ? section_statistics : section_sums)(&page);
	if (page.rows.left_out)
		page_say(
			&page,
			"These are the costliest regions; %zu more rows are left out. 'perfroi report' shows them all.",
			page.rows.left_out);
	if (!page.view->statistics) {
		section_runs(&page);
		section_ranks(&page);
		section_profiles(&page);
	}
	page_print_footnotes(&page);
	print_notes(&page);
	page_finish(&page);
}

void table_print(const struct result *result, FILE *out)
{
	fputc('\n', out);
	print_page((struct page){ result, &(struct view){ 0 }, &style_text, out, .brief = true });
}

bool report_table(const struct result *result, const struct view *view, FILE *out,
		  struct error *error)
{
	(void)error;
	print_page((struct page){ result, view, &style_text, out });
	return true;
}

bool report_markdown(const struct result *result, const struct view *view, FILE *out,
		     struct error *error)
{
	(void)error;
	print_page((struct page){ result, view, &style_markdown, out });
	return true;
}

bool report_latex(const struct result *result, const struct view *view, FILE *out,
		  struct error *error)
{
	(void)error;
	print_page((struct page){ result, view, &style_latex, out });
	return true;
}
