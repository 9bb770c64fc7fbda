/* A correlation and a comparison, as web/pairs.js reads them. */
#include "analysis/correlation.h"
#include "report/chart_data.h"
#include "report/comparison_table.h"

static void put_measure(struct chart_data *data, const struct measure *measure)
{
	data_open(data, NULL, '{');
	data_text(data, "name", measure->name);
	data_text(data, "unit", measure->unit);
	data_texts(data, "labels", measure->label, SIDES);
	data_count(data, "judged", measure->judged);
	data_number(data, "mape", measure->mape);
	data_number(data, "pearson", measure->pearson);
	data_number(data, "spearman", measure->spearman);
	data_open(data, "rows", '[');
	EACH(pair, measure->pairs) {
		data_open(data, NULL, '{');
		data_text(data, "name", pair->match->label);
		data_numbers(data, "values", pair->value, SIDES);
		data_numbers(data, "running", pair->running, SIDES);
		data_number(data, "error", pair->error);
		data_close(data, '}');
	}
	data_close(data, ']');
	data_close(data, '}');
}

static void describe_correlation(struct chart_data *data, const void *subject)
{
	const struct correlation *correlation = subject;
	data_text(data, "kind", "correlation");
	data_texts(data, "sides", correlation->name, SIDES);
	data_texts(data, "sources", correlation->source, SIDES);
	data_notes(data, correlation->notes.items, correlation->notes.count);
	data_open(data, "measures", '[');
	EACH(measure, correlation->measures)
		put_measure(data, measure);
	data_close(data, ']');
	data_open(data, "leftovers", '[');
	EACH(leftover, correlation->leftovers) {
		data_open(data, NULL, '{');
		data_text(data, "kind", leftover->kind);
		data_text(data, "name", leftover->name);
		data_text(data, "side", correlation->name[leftover->side]);
		data_close(data, '}');
	}
	data_close(data, ']');
}

bool chart_correlation(const struct correlation *correlation, enum chart_format format,
		       const struct chart_choice *choice, FILE *out, struct error *error)
{
	return chart_write(describe_correlation, correlation, format, choice, out, error);
}

static void put_change(struct chart_data *data, const struct change *change)
{
	const struct runs *a = &change->a, *b = &change->b;
	data_open(data, NULL, '{');
	data_text(data, "name", change->region);
	data_text(data, "measure", change->measure);
	data_text(data, "unit", change->unit);
	data_text(data, "basis", change->basis);
	data_numbers(data, "values", (double[]){ a->mean, b->mean }, 2);
	data_numbers(data, "running", (double[]){ a->running, b->running }, 2);
	data_numbers(data, "runs", (double[]){ a->values.count, b->values.count }, 2);
	data_number(data, "change", change->change);
	data_number(data, "low", change->low);
	data_number(data, "high", change->high);
	data_count(data, "significant", change->significant);
	data_text(data, "reason", change->reason);
	data_count(data, "exact", change->exact);
	data_text(data, "remarks", change->remarks);
	data_text(data, "verdict", verdict_word(change));
	data_number(data, "limit", change->limit);
	data_close(data, '}');
}

static void describe_comparison(struct chart_data *data, const void *subject)
{
	const struct comparison *comparison = subject;
	data_text(data, "kind", "comparison");
	data_texts(data, "sides", (char *[]){ comparison->name_a, comparison->name_b }, 2);
	data_number(data, "confidence", comparison->confidence);
	data_count(data, "simulated", comparison->simulated);
	data_text(data, "verdict", comparison->gated ? verdict_text(comparison->verdict) : NULL);
	data_texts(data, "notes", comparison->notes.items, comparison->notes.count);
	data_open(data, "settings", '[');
	EACH(differing, comparison->differences)
		data_texts(data, NULL, (char *[]){ differing->setting, differing->a, differing->b },
			   3);
	data_close(data, ']');
	data_open(data, "changes", '[');
	EACH(change, comparison->changes)
		put_change(data, change);
	data_close(data, ']');
}

bool chart_comparison(const struct comparison *comparison, enum chart_format format,
		      const struct chart_choice *choice, FILE *out, struct error *error)
{
	return chart_write(describe_comparison, comparison, format, choice, out, error);
}
