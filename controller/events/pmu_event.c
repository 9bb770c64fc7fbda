/* Events of the PMUs in sysfs: `pmu/terms/`, a bare name that one of them has, `event/terms/`. */
#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "events/named.h"
#include "events/terms.h"

/* What the terms mean, if they only name a generic event and perhaps rename it. */
static const char *meaning_of(const char *terms)
{
	CLEANUP(strings_finish) struct strings list = { 0 };
	strings_split(&list, terms, ",");
	const char *meaning = NULL;
	EACH(term, list)
		if (strncasecmp(*term, "name=", 5) != 0 && !(meaning = event_meaning(*term)))
			return NULL;
	return meaning;
}

static bool has_name(const struct pmu *pmu, const char *name, struct error *error)
{
	CLEANUP(named_finish) struct named named = { 0 };
	return named_find(&named, pmu, name, error) != LOOKUP_UNKNOWN;
}

/* On every PMU that has the event and matches the pattern or, without one, knows the name. */
static enum lookup encode(struct counted_event *event, const char *pattern, const char *name,
			  const char *terms, struct error *error)
{
	const struct pmu *first = NULL;
	struct pmus all = pmu_all();
	EACH(pmu, all) {
		if (pattern ? !pmu_matches(pmu, pattern) : !has_name(pmu, name, error))
			continue;
		enum lookup found = terms_encode(event, pmu, terms, error);
		if (found == LOOKUP_FAILED)
			return found;
		if (found == LOOKUP_FOUND && first && !pmu_related(first, pmu))
			return LOOKUP_FAIL(error, "it could be %s/%s/ or %s/%s/: name one",
					   first->name, terms, pmu->name, terms);
		if (found == LOOKUP_FOUND && !first)
			first = pmu;
	}
	if (first && first->kind == EVENT_CORE && event->encodings.count == pmu_cores().count)
		event->quantity.meaning = xstrdup(meaning_of(terms));
	return first ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

static bool has_pmu(const char *pattern)
{
	struct pmus all = pmu_all();
	EACH(pmu, all)
		if (pmu_matches(pmu, pattern))
			return true;
	return false;
}

/* A generic event has no fields, but can be renamed, as in `faults/name=pf/`. */
static enum lookup encode_generic(struct counted_event *event, const struct generic *generic,
				  const char *terms, struct error *error)
{
	generic_encode(generic, event);
	return lookup_of(terms_apply_common(event, terms, error));
}

static enum lookup resolve(struct counted_event *event, const char *name, struct error *error)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	if (!open)
		return encode(event, NULL, name, name, error);
	if (open == close || close[1] || strchr(open + 1, '/') != close)
		return LOOKUP_FAIL(error, "a PMU's event is PMU/TERMS/, and then any of the "
					  "modifiers " MODIFIER_LETTERS);
	AUTO_FREE char *head = xstrndup(name, open - name);
	AUTO_FREE char *terms = xstrndup(open + 1, close - open - 1);
	struct generic generic;
	if (has_pmu(head))
		return encode(event, head, NULL, terms, error);
	if (terms_are_optional(head))
		return LOOKUP_FAIL(error, "this machine has no %s (virtual machines seldom have)",
				   head);
	if (generic_find(&generic, head))
		return encode_generic(event, &generic, terms, error);
	AUTO_FREE char *all_terms = xasprintf("%s,%s", head, terms);
	return encode(event, NULL, head, all_terms, error);
}

const struct source pmu_source = { resolve, named_list };
