/* A set of metrics, fitted to this machine: of each name, the first definition that it can have. */
#include <stdlib.h>
#include <string.h>

#include "base/embedded.h"
#include "base/textfile.h"
#include "events/cpu.h"
#include "events/modifiers.h"
#include "events/selection.h"
#include "events/source.h"
#include "results/formula.h"

/* The set on one kind of core. */
struct fitting {
	const struct definitions *set;
	const struct pmu *core; /* NULL on a machine that has no hardware counters */
	char **texts;		/* for each definition that was chosen, its formula over events */
	const struct definition *current;
	struct strings missing; /* events */
	struct error failure;
};

struct fittings {
	struct fitting *items;
	size_t count;
};

static bool is_helper(const struct definition *definition)
{
	return !strncasecmp(definition->name, "let ", 4);
}

static const char *name_of(const struct definition *definition)
{
	const char *name = definition->name + (is_helper(definition) ? 4 : 0);
	return name + strspn(name, " \t");
}

static const char *text_of(const struct fitting *fitting, const char *name)
{
	for (size_t i = 0; i < fitting->set->count; i++)
		if (fitting->texts[i] && !strcasecmp(name_of(&fitting->set->items[i]), name))
			return fitting->texts[i];
	return NULL;
}

static void add_once(struct strings *strings, const char *text)
{
	EACH(item, *strings)
		if (!strcmp(*item, text))
			return;
	strings_add(strings, text);
}

static bool core_has(struct fitting *fitting, const char *name)
{
	CLEANUP(event_finish) struct counted_event event = { 0 };
	struct error error = { 0 };
	enum lookup found = event_resolve(&event, name, "", &error);
	if (found == LOOKUP_FAILED)
		fitting->failure = error;
	if (found != LOOKUP_FOUND || event.kind != EVENT_CORE)
		return found == LOOKUP_FOUND;
	EACH(encoding, event.encodings)
		if (fitting->core &&
		    (!encoding->cpus || !strcmp(encoding->pmu, fitting->core->name)))
			return true;
	return false;
}

static char *expand(const char *name, void *context)
{
	struct fitting *fitting = context;
	const char *text = text_of(fitting, name);
	if (text)
		return strpbrk(text, " +*/-") ? xasprintf("(%s)", text) : xstrdup(text);
	if (strcasecmp(name, name_of(fitting->current)) != 0)
		EACH(definition, *fitting->set)
			if (!strcasecmp(name, name_of(definition)) && definition < fitting->current)
				return NULL;
	if (core_has(fitting, name))
		return formula_quote(name);
	add_once(&fitting->missing, name);
	return NULL;
}

/* Every line is checked, so that a mistake shows on any machine. */
static bool fit_definition(struct fitting *fitting, const struct definition *definition)
{
	struct error *error = &fitting->failure;
	AUTO_FREE char *kind = cpu_unknown_kind(definition->section);
	if (kind)
		return fail(error, "its section names '%s', which is no kind of core", kind);
	CLEANUP(formula_destroy_at)
	struct formula *formula = formula_create(definition->value, error);
	if (!formula)
		return false;
	if (text_of(fitting, name_of(definition)) ||
	    !cpu_in_section(fitting->core, definition->section))
		return true;
	fitting->current = definition;
	char *text = formula_rewrite(formula, expand, fitting);
	fitting->texts[definition - fitting->set->items] = text;
	if (text) /* it may have grown past the limits */
		formula_destroy(formula_create(text, error));
	return !*error->message;
}

static void fittings_finish(struct fittings *fittings)
{
	EACH(fitting, *fittings) {
		for (size_t i = 0; i < fitting->set->count; i++)
			free(fitting->texts[i]);
		free(fitting->texts);
		strings_finish(&fitting->missing);
	}
	free(fittings->items);
}

static char *qualify(const char *name, void *core)
{
	CLEANUP(event_finish) struct counted_event event = { 0 };
	struct error ignored;
	if (event_resolve(&event, name, "", &ignored) != LOOKUP_FOUND || event.kind != EVENT_CORE ||
	    strchr(name, '/'))
		return formula_quote(name);
	size_t start = modifiers_start(name);
	AUTO_FREE char *whole = xasprintf("%s/%.*s/%s", ((const struct pmu *)core)->name,
					  (int)start, name, name + start + !!name[start]);
	return formula_quote(whole);
}

/* A formula that holds on every kind of core reads their sums; any other is one kind's own. */
static bool add_chosen(struct event_selection *selection, const struct fittings *fittings,
		       const struct fitting *fitting, size_t index, struct error *error)
{
	const struct definition *definition = &fitting->set->items[index];
	struct metric metric = { definition->name, fitting->texts[index], definition->unit };
	bool common = true;
	EACH(other, *fittings)
		common &= !strcmp(text_of(other, metric.name) ?: "", metric.formula);
	if (common || !fitting->core)
		return event_selection_add_metric(selection, &metric, true, error);

	CLEANUP(formula_destroy_at) struct formula *formula = formula_create(metric.formula, error);
	AUTO_FREE char *name = xasprintf("%s (%s)", metric.name, fitting->core->name);
	AUTO_FREE char *text = formula_rewrite(formula, qualify, (void *)fitting->core);
	return event_selection_add_metric(selection, &(struct metric){ name, text, metric.unit },
					  true, error);
}

static bool has_any(const struct fitting *fitting)
{
	EACH(definition, *fitting->set)
		if (!is_helper(definition) && text_of(fitting, definition->name))
			return true;
	return false;
}

/* A metric that only other CPUs define is missed only if this one is left with nothing. */
static void note_lacking(struct event_selection *selection, const struct fittings *fittings,
			 const struct fitting *fitting, const char *set_name)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	bool empty = !has_any(fitting);
	EACH(definition, *fitting->set)
		if (!is_helper(definition) && !text_of(fitting, definition->name) &&
		    (empty || cpu_in_section(fitting->core, definition->section)))
			add_once(&names, definition->name);
	if (!names.count)
		return;
	AUTO_FREE char *metrics = strings_join(&names, ", ");
	AUTO_FREE char *events = strings_join(&fitting->missing, ", "), *id = cpu_id(fitting->core);
	AUTO_FREE char *cause =
		*events ? xasprintf("this machine %slacks %s",
				    fitting->core ? "" : "has no hardware counters, and ", events)
		: !fitting->core ? xstrdup("this machine has no hardware counters")
				 : xasprintf("it knows no such events on this CPU, %s", id);
	const char *kind = ""; /* named where another kind of core has some of them */
	EACH(other, *fittings)
		EACH(name, names)
			if (fitting->core && text_of(other, *name))
				kind = fitting->core->name;
	AUTO_FREE char *sentence = xasprintf("The set %s has no %s%s%s: %s.", set_name, metrics,
					     *kind ? " on " : "", kind, cause);
	add_once(&selection->lacking, sentence);
}

void sets_builtin(struct strings *names)
{
	for (const struct embedded *file = embedded_files; file->name; file++)
		if (strstr(file->name, ".set"))
			strings_take(names, text_replace(file->name, ".set", ""));
}

static const char *builtin_text(const char *name)
{
	AUTO_FREE char *file = xasprintf("%s.set", name);
	return embedded_text(file);
}

char *set_summary(const char *name)
{
	const char *comment = builtin_text(name) + strlen("# ");
	return xstrndup(comment, strcspn(comment, "\n"));
}

static bool read_set(struct definitions *set, const char *name, struct error *error)
{
	AUTO_FREE char *text = xstrdup(builtin_text(name)) ?: textfile_read(name, error);
	if (!text && !strpbrk(name, "/.")) {
		CLEANUP(strings_finish) struct strings names = { 0 };
		sets_builtin(&names);
		AUTO_FREE char *list = strings_join(&names, ", ");
		return fail(error, "there is no set '%s'; give a file, or one of %s", name, list);
	}
	if (!text || !definitions_parse(set, text, name, error))
		return false;
	return set->count || fail(error, "%s has 0 lines of NAME = FORMULA", name);
}

bool event_selection_add_set(struct event_selection *selection, const char *name,
			     struct error *error)
{
	CLEANUP(definitions_finish) struct definitions set = { 0 };
	CLEANUP(fittings_finish) struct fittings fittings = { 0 };
	if (!read_set(&set, name, error))
		return false;
	struct pmus cores = pmu_cores();
	do {
		const struct pmu *core = cores.count ? &cores.items[fittings.count] : NULL;
		struct fitting *fitting = APPEND(fittings);
		*fitting = (struct fitting){ &set, core, xcalloc(set.count, sizeof(char *)) };
		EACH(definition, set)
			if (!fit_definition(fitting, definition))
				return fail(error, "%s:%u: %s", name, definition->line,
					    fitting->failure.message);
	} while (fittings.count < cores.count);

	EACH(fitting, fittings) {
		for (size_t i = 0; i < set.count; i++)
			if (fitting->texts[i] && !is_helper(&set.items[i]) &&
			    !add_chosen(selection, &fittings, fitting, i, error))
				return false;
		note_lacking(selection, &fittings, fitting, name);
	}
	return true;
}
