#include "analysis/correlation.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/correlation_events.h"
#include "analysis/correlation_notes.h"
#include "analysis/correlation_statistics.h"
#include "analysis/evidence.h"
#include "events/events.h"
#include "results/order.h"
#include "results/run_ids.h"
#include "results/settings.h"

struct work {
	struct correlation *correlation;
	const struct correlation_options *options;
	struct locations locations[SIDES];
	const struct benchmark *benchmarks[SIDES]; /* those that the bridges are for */
	struct bridges bridges;
	struct result remarks; /* holds only notes */
	bool subtracted;       /* some value is less the marks' cost */
};

static void work_finish(struct work *work)
{
	free(work->locations[SIDE_A].items);
	free(work->locations[SIDE_B].items);
	bridges_finish(&work->bridges);
	result_finish(&work->remarks);
}

/* What one side has of a region, and the runs or calls that its figures are divided by. */
struct share {
	const struct result *result;
	const struct tally *raw, *net;
	double parts;
};

static struct share share_of(const struct located *located, bool per_call)
{
	const struct benchmark *benchmark = located->benchmark;
	const struct region *region = located->region;
	const struct region *net =
		result_find_region(&benchmark->net, &region->path, region->scope, &region->params);
	return (struct share){ &benchmark->result, &region->all, net ? &net->all : &region->all,
			       (double)(per_call ? region->all.calls ?: 1
						 : result_count_runs(&benchmark->result, region)) };
}

static void add_leftover(struct correlation *correlation, const char *kind, enum side side,
			 const char *name)
{
	*APPEND(correlation->leftovers) = (struct leftover){ kind, side, xstrdup(name) };
}

static void add_lone_event(struct correlation *correlation, enum side side, const char *name)
{
	EACH(known, correlation->leftovers)
		if (known->side == side && !strcmp(known->name, name))
			return;
	add_leftover(correlation, "event", side, name);
}

bool measure_is_called(const struct measure *measure, const char *name)
{
	return !strcasecmp(name, measure->name) || !strcasecmp(name, measure->label[SIDE_A]) ||
	       !strcasecmp(name, measure->label[SIDE_B]) ||
	       (!strchr(name, ':') && !order_text(event_meaning(name), measure->name));
}

/* Its index, or -1 if the user left it out. */
static int measure_for(struct work *work, const struct bridge *bridge)
{
	EACH(measure, work->correlation->measures)
		if (!strcmp(measure->name, bridge->name))
			return (int)(measure - work->correlation->measures.items);
	struct measure found = { bridge->name, .label = { bridge->label[0], bridge->label[1] } };
	bool wanted = !work->options->only.count;
	EACH(name, work->options->only)
		wanted |= measure_is_called(&found, *name);
	if (!wanted)
		return -1;
	struct measure *measure = APPEND(work->correlation->measures);
	*measure = (struct measure){ xstrdup(bridge->name),
				     xstrdup(bridge->unit),
				     { xstrdup(bridge->label[0]), xstrdup(bridge->label[1]) },
				     .derived = bridge->derived,
				     .judged = true };
	return (int)work->correlation->measures.count - 1;
}

static void remark_on_null(struct work *work, const struct bridge *bridge, enum side side,
			   const struct share *share)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	formula_events(bridge->formula[side], &names);
	if (!names.count && share->net->time.reason && !share->raw->time.reason)
		result_note(&work->remarks, "null", time_quantity.name, 1,
			    "time has no number in %s: %s", side_names[side],
			    share->net->time.reason);
	EACH(name, names) {
		const char *reason =
			share->net->counters[result_find_event(share->result, *name)].reason;
		if (reason)
			result_note(&work->remarks, "null", *name, 1, "%s has no number in %s: %s",
				    *name, side_names[side], reason);
	}
}

static void add_pair(struct work *work, struct match *match, const struct bridge *bridge,
		     const struct share shares[SIDES])
{
	struct measure *measure = &work->correlation->measures.items[bridge->measure];
	struct pair pair = { match };
	for (enum side side = SIDE_A; side < SIDES; side++) {
		const struct formula *formula = bridge->formula[side];
		const struct share *share = &shares[side];
		pair.value[side] =
			formula_value_per(formula, share->result, share->net, share->parts);
		pair.allowance[side] =
			formula_value_per(formula, share->result, share->raw, share->parts) -
			pair.value[side];
		pair.running[side] = formula_running(formula, share->result, share->raw);
		if (isnan(pair.value[side]) && !bridge->derived)
			remark_on_null(work, bridge, side, share);
	}
	double a = pair.value[SIDE_A], b = pair.value[SIDE_B];
	if (isnan(a) || isnan(b)) {
		measure->missing++;
		return;
	}
	pair.ratio = a == b ? 1 : b / a;
	pair.error = a == b ? 0 : (b - a) / fabs(a);
	work->subtracted |= pair.allowance[SIDE_A] || pair.allowance[SIDE_B];
	match->worst = fmax(match->worst, fabs(pair.error));
	measure->judged &= !bridge->unlike;
	*APPEND(measure->pairs) = pair;
}

static void bridge_benchmarks(struct work *work, const struct benchmark *a,
			      const struct benchmark *b)
{
	if (a == work->benchmarks[SIDE_A] && b == work->benchmarks[SIDE_B])
		return;
	work->benchmarks[SIDE_A] = a, work->benchmarks[SIDE_B] = b;
	bridges_finish(&work->bridges);
	bridges_init(&work->bridges, (const struct result *[]){ &a->result, &b->result },
		     work->options);
	EACH(bridge, work->bridges.all)
		bridge->measure = measure_for(work, bridge);
	remark_on_benchmarks(&work->remarks, work->benchmarks);
	list_mismatches(&a->result, &b->result, &work->correlation->gaps);
	for (enum side side = SIDE_A; side < SIDES && !work->options->only.count; side++)
		EACH(name, work->bridges.unpaired[side])
			add_lone_event(work->correlation, side, *name);
}

static void add_match(struct work *work, const struct located *a)
{
	const struct located *located[SIDES] = { a, a->partner };
	struct match *match = xcalloc(1, sizeof *match);
	*APPEND(work->correlation->matches) = match;
	match->label = located_label(a);
	match->benchmark = xstrdup(a->benchmark->name);
	EACH(name, *a->path)
		strings_add(&match->path, *name);
	properties_copy(&match->params, &a->region->params);
	bridge_benchmarks(work, a->benchmark, a->partner->benchmark);

	struct share shares[SIDES];
	for (enum side side = SIDE_A; side < SIDES; side++) {
		const struct region *region = located[side]->region;
		shares[side] = share_of(located[side], work->options->per_call);
		match->calls[side] =
			(double)region->all.calls /
			(double)result_count_runs(&located[side]->benchmark->result, region);
	}
	EACH(bridge, work->bridges.all)
		if (bridge->measure >= 0)
			add_pair(work, match, bridge, shares);
	remark_on_match(&work->remarks, match, located);
	list_region_gaps(&work->correlation->gaps, match, located);
}

/* A file none of whose regions met is one leftover, not many. */
static void add_lone_regions(struct work *work, enum side side)
{
	const struct located *all = work->locations[side].items;
	for (size_t first = 0, end = 0; first < work->locations[side].count; first = end) {
		const struct benchmark *benchmark = all[first].benchmark;
		bool met = !*benchmark->name;
		for (; end < work->locations[side].count && all[end].benchmark == benchmark; end++)
			met |= all[end].partner != NULL;
		if (!met)
			add_leftover(work->correlation, "benchmark", side, benchmark->name);
		for (size_t i = first; met && i < end; i++)
			if (!all[i].partner) {
				AUTO_FREE char *label = located_label(&all[i]);
				add_leftover(work->correlation, "region", side, label);
			}
	}
}

static int order_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;
	return ORDER(fabs(b->error), fabs(a->error))
		       ?: strverscmp(a->match->label, b->match->label);
}

static int order_matches(const void *left, const void *right)
{
	const struct match *a = *(struct match *const *)left, *b = *(struct match *const *)right;
	return ORDER(b->worst, a->worst) ?: strverscmp(a->label, b->label);
}

static void summarise(struct measure *measure)
{
	size_t count = 0, finite = 0;
	AUTO_FREE double *a = xcalloc(measure->pairs.count, sizeof *a);
	AUTO_FREE double *b = xcalloc(measure->pairs.count, sizeof *b);
	double sum = 0;
	qsort(measure->pairs.items, measure->pairs.count, sizeof(struct pair), order_pairs);
	EACH(pair, measure->pairs) {
		a[count] = pair->value[SIDE_A], b[count++] = pair->value[SIDE_B];
		if (isfinite(pair->error))
			sum += fabs(pair->error), finite++;
	}
	measure->mape = finite ? sum / (double)finite : NAN;
	measure->pearson = pearson(a, b, count);
	measure->spearman = spearman(a, b, count);
}

static void measure_finish(struct measure *measure)
{
	free(measure->name);
	free(measure->unit);
	free(measure->label[SIDE_A]);
	free(measure->label[SIDE_B]);
	free(measure->pairs.items);
}

/* Drops the measures that no region has on both sides. */
static void settle(struct work *work)
{
	struct correlation *correlation = work->correlation;
	size_t kept = 0;
	EACH(measure, correlation->measures) {
		if (!measure->pairs.count) {
			measure_finish(measure);
			continue;
		}
		summarise(measure);
		remark_on_measure(&work->remarks, measure);
		correlation->measures.items[kept++] = *measure;
	}
	correlation->measures.count = kept;
	qsort(correlation->matches.items, correlation->matches.count, sizeof(struct match *),
	      order_matches);
	correlation->notes.items = TAKE(work->remarks.notes.items, NULL);
	correlation->notes.count = TAKE(work->remarks.notes.count, 0);
}

static bool check_formula(const char *text, const struct suite *suite, struct error *error)
{
	CLEANUP(formula_destroy_at) struct formula *formula = formula_create(text, error);
	AUTO_FREE char *lacking = NULL;
	if (!formula)
		return fail(error, "--map: %s", error->message);
	EACH(benchmark, suite->benchmarks) {
		free(TAKE(lacking, formula_lacks(formula, &benchmark->result)));
		if (!lacking)
			return true;
	}
	return fail(error, "--map: %s has no event '%s'; a mapping is A's side, '=', then B's",
		    suite->name, lacking);
}

static bool fail_for_regions(const struct work *work, struct error *error)
{
	CLEANUP(strings_finish) struct strings sides = { 0 };
	for (enum side side = SIDE_A; side < SIDES; side++) {
		CLEANUP(strings_finish) struct strings labels = { 0 };
		EACH(located, work->locations[side])
			if (labels.count < 4)
				strings_take(&labels, labels.count < 3 ? located_label(located)
								       : xstrdup("..."));
		AUTO_FREE char *list = strings_join(&labels, ", ");
		strings_take(&sides, xasprintf("%s has %.300s", work->correlation->name[side],
					       *list ? list : "none"));
	}
	AUTO_FREE char *both = strings_join(&sides, "; ");
	return fail(error,
		    "no region is on both sides: %s. Regions meet by file name, path and "
		    "parameters; import names them with --log, --names and --param",
		    both);
}

static char *list_unpaired(const struct work *work, enum side side)
{
	AUTO_FREE char *list = strings_join(&work->bridges.unpaired[side], ", ");
	return *list ? xasprintf("only %s has %.300s; ", work->correlation->name[side], list)
		     : xstrdup("");
}

static bool check_measures(const struct work *work, struct error *error)
{
	const struct correlation *correlation = work->correlation;
	const char *cause = "", *wanted = correlation->measures.count ? NULL : "any event";
	EACH(name, work->options->only) {
		bool found = false;
		EACH(measure, correlation->measures)
			found |= measure_is_called(measure, *name);
		wanted = found ? wanted : *name;
	}
	EACH(note, correlation->notes)
		if (!strcmp(note->kind, "null"))
			cause = note->text;
	if (!wanted)
		return true;
	AUTO_FREE char *a = list_unpaired(work, SIDE_A), *b = list_unpaired(work, SIDE_B);
	return fail(error, "no region has a number for %s on both sides; %s%s%s", wanted, a, b,
		    *cause ? cause : "--map pairs events that have different names");
}

static char *source_of(const struct suite *suite)
{
	const char *source =
		suite->benchmarks.count ? suite->benchmarks.items->result.source : NULL;
	EACH(benchmark, suite->benchmarks)
		if (order_text(source, benchmark->result.source))
			return xstrdup(MIXED_SETTING);
	return xstrdup(source ?: "unknown");
}

bool correlation_init(struct correlation *correlation, const struct suite suites[SIDES],
		      const struct correlation_options *options, struct error *error)
{
	CLEANUP(work_finish) struct work work = { correlation, options };
	*correlation = (struct correlation){ 0 };
	for (enum side side = SIDE_A; side < SIDES; side++) {
		correlation->name[side] = xstrdup(suites[side].name);
		correlation->source[side] = source_of(&suites[side]);
		remark_on_failures(&work.remarks, &suites[side], side);
		list_suite_gaps(&correlation->gaps, &suites[side], side);
		EACH(mapping, options->mappings)
			if (!check_formula(mapping->text[side], &suites[side], error))
				return false;
	}
	locations_join(work.locations, suites);
	EACH(located, work.locations[SIDE_A])
		if (located->partner)
			add_match(&work, located);
	if (!correlation->matches.count)
		return fail_for_regions(&work, error);
	if (options->per_call)
		result_note(&work.remarks, "adjusted", nullptr, 1, "values are for one call");
	if (work.subtracted)
		result_note(
			&work.remarks, "adjusted", nullptr, 1,
			"the marks' own cost has been taken off, and is shown as 'less' or as an allowance; --raw leaves it in");
	add_lone_regions(&work, SIDE_A);
	add_lone_regions(&work, SIDE_B);
	settle(&work);
	return check_measures(&work, error);
}

void correlation_finish(struct correlation *correlation)
{
	for (enum side side = SIDE_A; side < SIDES; side++)
		free(correlation->name[side]), free(correlation->source[side]);
	EACH(match, correlation->matches) {
		free((*match)->label);
		free((*match)->benchmark);
		strings_finish(&(*match)->path);
		properties_finish(&(*match)->params);
		free(*match);
	}
	EACH(measure, correlation->measures)
		measure_finish(measure);
	EACH(leftover, correlation->leftovers)
		free(leftover->name);
	EACH(note, correlation->notes)
		note_finish(note);
	free(correlation->matches.items);
	free(correlation->measures.items);
	free(correlation->leftovers.items);
	free(correlation->notes.items);
	strings_finish(&correlation->gaps);
	*correlation = (struct correlation){ 0 };
}
