/* Matches the regions of two results; judgement.c then judges the changes. */
#include "analysis/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/evidence.h"
#include "analysis/gauge.h"
#include "analysis/judgement.h"
#include "results/order.h"
#include "results/remarks.h"

struct column {
	struct gauge a, b;
	const char *mismatch;
	ARRAY(const struct gate *) gates;
	bool named;	     /* by the user, so it has its rows even where they are null */
	const char *omitted; /* why some of its rows are left out */
};

struct side {
	const struct result *result;
	struct derivations derivations;
	struct properties labels; /* parameters that tell the sides apart, and not their regions */
};

struct region_matcher {
	struct comparison *comparison;
	const struct comparison_options *options;
	const struct statistic *statistic; /* NULL leaves the choice to each region */
	bool statistic_applies;		   /* to some row */
	struct side a, b;
	ARRAY(struct column) columns;
	struct properties column_indices; /* by label */
};

static void column_finish(struct column *column)
{
	gauge_finish(&column->a);
	gauge_finish(&column->b);
	free(column->gates.items);
}

static void matcher_finish(struct region_matcher *matcher)
{
	EACH(column, matcher->columns)
		column_finish(column);
	free(matcher->columns.items);
	properties_finish(&matcher->column_indices);
	derivations_finish(&matcher->a.derivations);
	derivations_finish(&matcher->b.derivations);
	properties_finish(&matcher->a.labels);
	properties_finish(&matcher->b.labels);
}

static const struct gauge *known_gauge(const struct column *column)
{
	return column->a.reason && !column->b.reason ? &column->b : &column->a;
}

static struct column *column_named(struct region_matcher *matcher, const char *name)
{
	CLEANUP(column_finish) struct column column = { 0 };
	gauge_init(&column.a, matcher->a.result, &matcher->a.derivations, name);
	gauge_init(&column.b, matcher->b.result, &matcher->b.derivations, name);
	column.mismatch = gauge_mismatch(&column.a, &column.b);
	const char *label = known_gauge(&column)->label;
	const char *index = properties_get(&matcher->column_indices, label);
	if (index)
		return &matcher->columns.items[strtoul(index, nullptr, 10)];
	properties_set(&matcher->column_indices, label, "%zu", matcher->columns.count);
	struct column *added = APPEND(matcher->columns);
	*added = TAKE(column, (struct column){ 0 });
	return added;
}

static void add_own_columns(struct region_matcher *matcher, const struct result *result)
{
	column_named(matcher, time_quantity.name);
	EACH(event, result->events)
		column_named(matcher, event->name);
	EACH(metric, result->metrics)
		column_named(matcher, metric->name);
}

static bool choose_columns(struct region_matcher *matcher, struct error *error)
{
	const struct comparison_options *options = matcher->options;
	if (!options->measures.count) {
		add_own_columns(matcher, matcher->a.result);
		add_own_columns(matcher, matcher->b.result);
	}
	EACH(name, options->measures) {
		struct column *column = column_named(matcher, *name);
		if (column->a.reason && column->b.reason)
			return fail(error, "cannot compare %s: %s", *name, column->a.reason);
		column->named = true;
	}
	EACH(gate, options->gates) {
		struct column *column = column_named(matcher, gate->measure);
		column->named = true;
		*APPEND(column->gates) = gate;
	}
	return true;
}

/* Whether a parameter has one value throughout, which is then `*value`, or is nowhere. */
static bool is_constant(const struct result *result, const char *name, const char **value)
{
	size_t seen = 0;
	*value = NULL;
	for (size_t i = 0; i < result->points.count + result->regions.count; i++) {
		const struct region *region =
			i < result->points.count ? result->points.items[i]
						 : result->regions.items[i - result->points.count];
		const char *own = properties_get(&region->params, name);
		if (seen++ && order_text(*value, own))
			return false;
		*value = own;
	}
	return true;
}

static void add_difference(struct comparison *comparison, const char *setting, const char *a,
			   const char *b)
{
	if (order_text(a, b))
		*APPEND(comparison->differences) =
			(struct difference){ xstrdup(setting), xstrdup(a), xstrdup(b) };
}

/* `--param version=old` against `--param version=new` must not make every region a missing one. */
static void find_labels(struct region_matcher *matcher, const struct result *result)
{
	if (!result->points.count)
		return;
	EACH(param, result->points.items[0]->params) {
		const char *a, *b;
		if (!is_constant(matcher->a.result, param->name, &a) ||
		    !is_constant(matcher->b.result, param->name, &b) || !order_text(a, b))
			continue;
		if (properties_get(&matcher->a.labels, param->name) ||
		    properties_get(&matcher->b.labels, param->name))
			continue;
		if (a)
			properties_set(&matcher->a.labels, param->name, "%s", a);
		if (b)
			properties_set(&matcher->b.labels, param->name, "%s", b);
		add_difference(matcher->comparison, param->name, a, b);
	}
}

static void find_differences(struct region_matcher *matcher)
{
	static const char *const always_different[] = { "job", "time_origin", "trace_id" };
	const struct properties *a = &matcher->a.result->settings,
				*b = &matcher->b.result->settings;
	CLEANUP(strings_finish) struct strings names = {};
	EACH(setting, *a)
		strings_add(&names, setting->name);
	EACH(setting, *b)
		strings_add(&names, setting->name);
	strings_sort_unique(&names);
	EACH(name, names) {
		bool informative = true;
		for (size_t i = 0; i < LENGTH(always_different); i++)
			informative = informative && strcmp(*name, always_different[i]) != 0;
		if (informative)
			add_difference(matcher->comparison, *name, properties_get(a, *name),
				       properties_get(b, *name));
	}
}

static void params_without_labels(const struct side *side, const struct region *region,
				  struct properties *params)
{
	EACH(param, region->params)
		if (!properties_get(&side->labels, param->name))
			properties_set(params, param->name, "%s", param->value);
}

static const struct region *counterpart(const struct side *side, const struct region *region,
					const struct side *other)
{
	CLEANUP(properties_finish) struct properties params = { 0 };
	params_without_labels(side, region, &params);
	properties_copy(&params, &other->labels);
	if (!region->path.count && !params.count && !other->result->points.count)
		return &other->result->total;
	return result_find_region(other->result, &region->path,
				  region->path.count ? region->scope : SCOPE_PROCESS, &params);
}

static char *label_of(const struct side *side, const struct region *region)
{
	CLEANUP(properties_finish) struct properties params = { 0 };
	params_without_labels(side, region, &params);
	AUTO_FREE char *path = strings_join(&region->path, "/");
	AUTO_FREE char *text = properties_text(&params);
	bool twin = region->path.count && region->scope == SCOPE_PROCESS &&
		    result_find_region(side->result, &region->path, SCOPE_THREAD, &region->params);
	return xasprintf("%s%s%s%s", region->path.count ? path : "(whole run)",
			 twin ? " (process)" : "", *text ? " " : "", text);
}

static const struct statistic *statistic_for(const struct region_matcher *matcher,
					     const struct region *a, const struct region *b)
{
	bool work = region_has_work(a) && region_has_work(b);
	const char *name = !a->path.count ? "sum" : work ? "per-unit" : "per-call";
	return matcher->statistic && a->path.count ? matcher->statistic
						   : statistic_named(name, &(struct error){ 0 });
}

static char *format_remarks(const struct region_matcher *matcher, const struct region *a,
			    const struct region *b)
{
	AUTO_FREE char *in_a = tally_format_remarks(matcher->a.result, a, &a->all, true);
	AUTO_FREE char *in_b = tally_format_remarks(matcher->b.result, b, &b->all, true);
	if (!strcmp(in_a, in_b))
		return TAKE(in_a, nullptr);
	return xasprintf("%s%s%s%s%s", *in_a ? "A: " : "", in_a, *in_a && *in_b ? "; " : "",
			 *in_b ? "B: " : "", in_b);
}

static void add_change(struct region_matcher *matcher, struct column *column,
		       const struct gate *gate, const struct region *a, const struct region *b,
		       const char *remarks)
{
	const struct statistic *statistic = statistic_for(matcher, a, b);
	const struct gauge *gauge = known_gauge(column);
	bool shared = statistic->kind == OF_CALL && (a->all.overlapped || b->all.overlapped);
	struct change change = { .basis = !gauge->quantity ? ""
					  : shared	   ? "amortised over calls"
							   : statistic->basis,
				 .incomplete = a->all.unclosed || b->all.unclosed ||
					       !a->all.skipped != !b->all.skipped,
				 .gated = gate,
				 .limit = !gate		  ? NAN
					  : gate->falling ? -gate->limit
							  : gate->limit };
	const char *in_a = gauge_read(&column->a, a, statistic, &change.a);
	const char *in_b = gauge_read(&column->b, b, statistic, &change.b);
	change.reason = column->mismatch ?: in_a ?: in_b;
	if (!column->named && ((in_a && in_b) || column->a.reason || column->b.reason)) {
		column->omitted = change.reason;
		change_finish(&change);
		return;
	}
	change.region = label_of(&matcher->a, a);
	change.measure = xstrdup(gauge->label);
	change.unit = xstrdup(gauge->unit);
	change.remarks = xstrdup(remarks);
	matcher->statistic_applies |= gauge->quantity && statistic == matcher->statistic;
	*APPEND(matcher->comparison->changes) = change;
}

static void add_region(struct region_matcher *matcher, const struct side *side,
		       const struct region *region)
{
	const struct comparison_options *options = matcher->options;
	if (options->admits && !options->admits(options->context, &region->path))
		return;
	bool is_a = side == &matcher->a;
	const struct region *other = counterpart(side, region, is_a ? &matcher->b : &matcher->a);
	if (!other) {
		AUTO_FREE char *label = label_of(side, region);
		comparison_note(matcher->comparison, VERDICT_MISSING, "%s is missing from %s",
				label, is_a ? "B" : "A");
	}
	if (!other || !is_a)
		return;
	/* Those who mark regions do so to leave the rest of the run out. */
	bool gateable = region->path.count || result_is_unmarked(side->result);
	AUTO_FREE char *remarks = format_remarks(matcher, region, other);
	EACH(column, matcher->columns) {
		if (!gateable || !column->gates.count)
			add_change(matcher, column, NULL, region, other, remarks);
		else
			EACH(gate, column->gates)
				add_change(matcher, column, *gate, region, other, remarks);
	}
}

static void add_side(struct region_matcher *matcher, const struct side *side)
{
	const struct result *result = side->result;
	EACH(region, result->regions)
		add_region(matcher, side, *region);
	EACH(point, result->points)
		add_region(matcher, side, *point);
	if (!result->points.count)
		add_region(matcher, side, &result->total);
}

static void check_ending(struct region_matcher *matcher, const struct result *result,
			 const char *name)
{
	struct comparison *comparison = matcher->comparison;
	if (result->running)
		comparison_note(comparison, VERDICT_BROKEN, "%s had not ended", name);
	else if (result->exit_signal)
		comparison_note(comparison, VERDICT_BROKEN, "%s was killed by signal %d", name,
				result->exit_signal);
	else if (result->exit_code)
		comparison_note(comparison,
				matcher->options->ignore_failure ? VERDICT_PASS : VERDICT_BROKEN,
				"%s exited with status %d", name, result->exit_code);
}

static void list_qualifiers(struct comparison *comparison, const struct result *result,
			    struct strings *sentences)
{
	result_list_adjustments(result, sentences);
	EACH(note, result->notes) {
		strings_take(sentences, note_format(note));
		if (note_shows_missing_data(result, note))
			comparison_add_verdict(comparison, VERDICT_INCOMPLETE);
	}
	strings_sort_unique(sentences);
}

static void add_qualifiers(const struct region_matcher *matcher)
{
	CLEANUP(strings_finish) struct strings a = {}, b = {};
	list_qualifiers(matcher->comparison, matcher->a.result, &a);
	list_qualifiers(matcher->comparison, matcher->b.result, &b);
	for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
		const int order = i == a.count	 ? 1
				  : j == b.count ? -1
						 : strcmp(a.items[i], b.items[j]);
		comparison_note(matcher->comparison, VERDICT_PASS, "In %s: %s",
				order < 0   ? "A"
				: order > 0 ? "B"
					    : "both",
				order > 0 ? b.items[j] : a.items[i]);
		i += order <= 0;
		j += order >= 0;
	}
}

static void check_evidence(struct region_matcher *matcher)
{
	CLEANUP(strings_finish) struct strings mismatches = {};
	list_mismatches(matcher->a.result, matcher->b.result, &mismatches);
	EACH(mismatch, mismatches)
		comparison_note(matcher->comparison, VERDICT_INCOMPLETE, "%s", *mismatch);
	check_ending(matcher, matcher->a.result, "A");
	check_ending(matcher, matcher->b.result, "B");
	add_qualifiers(matcher);
}

bool comparison_init(struct comparison *comparison, const struct result *a, const struct result *b,
		     const struct comparison_options *options, struct error *error)
{
	comparison->confidence = options->confidence ?: 0.95;
	comparison->look_count = options->look_count ?: 1;
	comparison->simulated = result_is_simulated(a);
	comparison->gated = options->gates.count;
	if (result_is_simulated(a) != result_is_simulated(b))
		return fail(error,
			    "A is from %s and B from %s; 'perfroi correlate' sets a simulator "
			    "beside hardware",
			    a->source, b->source);
	if (a->self != b->self || a->net != b->net)
		return fail(error, "only one of the results holds --self or --net figures");
	CLEANUP(matcher_finish)
	struct region_matcher matcher = { comparison, options, .a = { a }, .b = { b } };
	derivations_init(&matcher.a.derivations, a);
	derivations_init(&matcher.b.derivations, b);
	if (options->statistic && !(matcher.statistic = statistic_named(options->statistic, error)))
		return false;
	if (!choose_columns(&matcher, error))
		return false;

	AUTO_FREE char *command_a = strings_join(&a->command, " ");
	AUTO_FREE char *command_b = strings_join(&b->command, " ");
	add_difference(comparison, "command", command_a, command_b);
	add_difference(comparison, "source", a->source, b->source);
	find_labels(&matcher, a);
	find_labels(&matcher, b);
	find_differences(&matcher);

	check_evidence(&matcher);
	add_side(&matcher, &matcher.a);
	add_side(&matcher, &matcher.b);
	if (matcher.statistic && matcher.statistic->kind != OF_SUM && !matcher.statistic_applies &&
	    comparison->changes.count)
		return fail(
			error,
			"--statistic %s applies to the events of a region, and only metrics or whole runs are compared",
			options->statistic);
	EACH(column, matcher.columns)
		if (known_gauge(column)->quantity && known_gauge(column)->quantity->shared)
			comparison_note(comparison, VERDICT_PASS,
					"%s counts the whole socket, other programs included",
					known_gauge(column)->label);
	EACH(column, matcher.columns)
		if (column->omitted)
			comparison_note(comparison, VERDICT_PASS, "%s is left out: %s",
					known_gauge(column)->label, column->omitted);
	comparison_judge(comparison, options->paired);
	return true;
}

void comparison_finish(struct comparison *comparison)
{
	EACH(change, comparison->changes)
		change_finish(change);
	EACH(difference, comparison->differences) {
		free(difference->setting);
		free(difference->a);
		free(difference->b);
	}
	free(comparison->changes.items);
	free(comparison->differences.items);
	free(comparison->name_a);
	free(comparison->name_b);
	strings_finish(&comparison->notes);
	*comparison = (struct comparison){ 0 };
}
