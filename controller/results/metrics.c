#include "results/metrics.h"

#include <stdlib.h>
#include <string.h>

#include "base/embedded.h"
#include "results/definitions.h"

/* The kernel's clocks count in every mode, whatever is asked of them. */
static bool is_clock(const struct quantity *event)
{
	return event->meaning &&
	       (strstr(event->meaning, "-clock") || strstr(event->meaning, "_time"));
}

static enum mode counted_mode(const struct quantity *event)
{
	return is_clock(event) ? MODE_ALL : event->mode;
}

/* What a formula reads that is narrower than it asks for. */
struct narrowing {
	struct strings labels;
	size_t by_mode[MODE_KERNEL + 1]; /* MODE_ALL counts those that are as asked */
};

static void narrowing_add(struct narrowing *narrowing, const char *asked,
			  const struct quantity *event)
{
	AUTO_FREE char *label = quantity_label(event);
	enum mode mode = strcasecmp(asked, label) ? counted_mode(event) : MODE_ALL;
	narrowing->by_mode[mode]++;
	if (mode != MODE_ALL)
		strings_add(&narrowing->labels, label);
}

static char *narrowed_name(const struct narrowing *narrowing, const char *name)
{
	const size_t *by_mode = narrowing->by_mode;
	if (!narrowing->labels.count)
		return xstrdup(name);
	if (!by_mode[MODE_ALL] && !(by_mode[MODE_USER] && by_mode[MODE_KERNEL]))
		return xasprintf("%s:%c", name, by_mode[MODE_USER] ? 'u' : 'k');
	AUTO_FREE char *labels = strings_join(&narrowing->labels, ", ");
	return xasprintf("%s (%s)", name, labels);
}

static void narrowing_finish(struct narrowing *narrowing)
{
	strings_finish(&narrowing->labels);
}

static void derived_finish(struct derived *derived)
{
	metric_finish(&derived->metric);
	formula_destroy(derived->formula);
}

/* Takes the name. It replaces a metric of the same name, so that a user's own has the last word. */
static void add(struct derivations *derivations, char *name, const char *text, const char *unit)
{
	struct error ignored;
	struct derived derived = { { name, xstrdup(text), xstrdup(unit) },
				   formula_create(text, &ignored) };
	if (!derived.formula) {
		derived_finish(&derived);
		return;
	}
	EACH(earlier, *derivations)
		if (!strcmp(earlier->metric.name, name)) {
			derived_finish(earlier);
			*earlier = derived;
			return;
		}
	*APPEND(*derivations) = derived;
}

struct binding {
	const struct result *result;
	enum mode mode;
	struct narrowing narrowing;
};

static char *bind_meaning(const char *meaning, void *context)
{
	struct binding *binding = context;
	const struct result *result = binding->result;
	EACH(event, result->events)
		if (event->meaning && !strcmp(event->meaning, meaning) &&
		    (is_clock(event) || event->mode == binding->mode)) {
			narrowing_add(&binding->narrowing, meaning, event);
			return formula_quote(event->name);
		}
	return NULL;
}

/* Once for each mode in which all of its events were counted. */
static void add_builtin(struct derivations *derivations, const struct result *result,
			const struct definition *definition)
{
	CLEANUP(formula_destroy_at)
	struct formula *formula = must(formula_create(definition->value, &(struct error){ 0 }));
	for (enum mode mode = MODE_ALL; mode <= MODE_KERNEL; mode++) {
		struct binding binding = { result, mode };
		AUTO_FREE char *text = formula_rewrite(formula, bind_meaning, &binding);
		if (text)
			add(derivations, narrowed_name(&binding.narrowing, definition->name), text,
			    definition->unit);
		narrowing_finish(&binding.narrowing);
	}
}

static void add_for_each_event(struct derivations *derivations, const struct result *result,
			       const struct definition *definition)
{
	EACH(event, result->events) {
		AUTO_FREE char *label = quantity_label(event);
		AUTO_FREE char *quoted = formula_quote(event->name);
		AUTO_FREE char *text = text_replace(definition->value, "EVENT", quoted);
		add(derivations, text_replace(definition->name, "EVENT", label), text, event->unit);
	}
}

static void add_own(struct derivations *derivations, const struct result *result,
		    const struct metric *metric)
{
	CLEANUP(formula_destroy_at)
	struct formula *formula = formula_create(metric->formula, &(struct error){ 0 });
	CLEANUP(strings_finish) struct strings names = { 0 };
	CLEANUP(narrowing_finish) struct narrowing narrowing = { 0 };
	if (formula)
		formula_events(formula, &names);
	EACH(name, names) {
		int event = result_find_event(result, *name);
		if (event >= 0)
			narrowing_add(&narrowing, *name, &result->events.items[event]);
	}
	add(derivations, narrowed_name(&narrowing, metric->name), metric->formula, metric->unit);
}

static bool declares_work(const struct result *result)
{
	EACH(region, result->regions)
		if ((*region)->all.work)
			return true;
	return result->total.all.work;
}

void derivations_init(struct derivations *derivations, const struct result *result)
{
	CLEANUP(definitions_finish) struct definitions builtin = { 0 };
	definitions_parse(&builtin, embedded_text("builtin.metrics"), "", &(struct error){ 0 });
	bool has_work = declares_work(result);

	*derivations = (struct derivations){ 0 };
	EACH(definition, builtin) {
		if (!has_work && !strcmp(definition->section, "work"))
			continue;
		if (strstr(definition->name, "EVENT"))
			add_for_each_event(derivations, result, definition);
		else
			add_builtin(derivations, result, definition);
	}
	EACH(metric, result->metrics)
		add_own(derivations, result, metric);
}

void derivations_finish(struct derivations *derivations)
{
	EACH(derived, *derivations)
		derived_finish(derived);
	free(derivations->items);
	*derivations = (struct derivations){ 0 };
}
