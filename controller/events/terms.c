#include "events/terms.h"

#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "events/named.h"

enum { DEEPEST_ALIAS = 4 };

/* Terms are applied in this order, wherever they stand: a field overrides its alias's. */
enum term_kind { TERM_EVENT, TERM_CONFIG, TERM_FIELD, TERM_COMMON, TERM_IGNORED, TERM_KINDS };

struct draft {
	struct counted_event *event;
	const struct pmu *pmu;
	uint64_t config[3];
	struct generic generic; /* has a name if the event is one */
	unsigned events, fields;
	struct strings wanted; /* fields that an alias leaves to the user, as `field=?` */
	struct error *error;
};

static int config_index(const char *name)
{
	static const char *const names[] = { "config", "config1", "config2" };
	for (int i = 0; i < (int)LENGTH(names); i++)
		if (!strcasecmp(name, names[i]))
			return i;
	return -1;
}

/* A format is such as "config:0-7,32-35". */
static bool parse_format(char *format, int *index, uint64_t *mask)
{
	*index = config_index(strsep(&format, ":"));
	for (*mask = 0; format;) {
		uint64_t first, last;
		const char *end = event_number(strsep(&format, ","), &first);
		last = first;
		if (end && *end == '-')
			end = event_number(end + 1, &last);
		if (!end || *end || first > last || last > 63)
			return false;
		*mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
	}
	return *index >= 0 && *mask;
}

static bool fail_unknown_field(const struct draft *draft, const char *key)
{
	AUTO_FREE char *list = strings_join(pmu_names(draft->pmu, PMU_FORMAT), ", ");
	return fail(draft->error, "the PMU %s has no term '%s'; it has %s%sconfig and name",
		    draft->pmu->name, key, list, *list ? ", " : "");
}

static bool set_field(struct draft *draft, const char *key, uint64_t value)
{
	AUTO_FREE char *format = pmu_file(draft->pmu, PMU_FORMAT, key, "");
	int index;
	uint64_t mask;
	if (!format)
		return fail_unknown_field(draft, key);
	if (!parse_format(format, &index, &mask))
		return fail(draft->error, "the term '%s' lies outside config, config1 and config2",
			    key);
	int width = __builtin_popcountll(mask);
	if (width < 64 && value >> width)
		return fail(draft->error, "the term '%s' can be %#llx at most", key,
			    (1ULL << width) - 1);

	draft->config[index] &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1)
		draft->config[index] |= value & 1 ? mask & -mask : 0;
	EACH(wanted, draft->wanted)
		if (!strcasecmp(*wanted, key))
			**wanted = 0;
	return true;
}

static bool set_number(struct draft *draft, const char *key, const char *text)
{
	uint64_t value;
	if (!strcmp(text, "?")) {
		strings_add(&draft->wanted, key);
		return true;
	}
	const char *end = event_number(text, &value);
	if (!end || *end)
		return fail(draft->error,
			    "the term '%s' takes a number such as 12 or 0xc, not '%s'", key, text);
	draft->fields++;
	if (config_index(key) < 0)
		return set_field(draft, key, value);
	draft->config[config_index(key)] = value;
	return true;
}

static enum lookup apply_terms(struct draft *draft, const char *terms, unsigned depth);

static enum lookup set_event(struct draft *draft, const char *name, unsigned depth)
{
	struct quantity *quantity = &draft->event->quantity;
	CLEANUP(named_finish) struct named named = { 0 };
	enum lookup found = named_find(&named, draft->pmu, name, draft->error);
	if (found == LOOKUP_FOUND) {
		free(quantity->unit);
		quantity->unit = TAKE(named.unit, NULL);
		quantity->scale = named.scale;
		return apply_terms(draft, named.terms, depth + 1);
	}
	if (found == LOOKUP_FAILED)
		return found;
	if (raw_number(name, &draft->config[0]))
		return LOOKUP_FOUND;
	if (draft->pmu->kind == EVENT_CORE && generic_find(&draft->generic, name) &&
	    generic_is_hardware(&draft->generic))
		return LOOKUP_FOUND;
	fail(draft->error, "the PMU %s has no event '%s'", draft->pmu->name, name);
	return LOOKUP_UNKNOWN;
}

/* The terms that any event takes. */
static bool is_common(const char *key)
{
	return !strcasecmp(key, "name") || !strcasecmp(key, "period") || !strcasecmp(key, "freq");
}

static enum term_kind term_kind(const struct draft *draft, const char *key, const char *value)
{
	if (is_common(key))
		return TERM_COMMON;
	if (!strcasecmp(key, "metric-id"))
		return TERM_IGNORED;
	if (config_index(key) >= 0)
		return TERM_CONFIG;
	AUTO_FREE char *format = value ? NULL : pmu_file(draft->pmu, PMU_FORMAT, key, "");
	return value || format ? TERM_FIELD : TERM_EVENT;
}

bool terms_rename(struct counted_event *event, const char *name, struct error *error)
{
	size_t length = strlen(name);
	bool quoted = length > 1 && strchr("'\"", *name) && name[length - 1] == *name;
	free(event->quantity.name);
	event->quantity.name = xstrndup(name + quoted, length - 2 * quoted);
	return *event->quantity.name || fail(error, "its name is empty");
}

static bool apply_common(struct counted_event *event, const char *key, const char *value,
			 struct error *error)
{
	if (!strcasecmp(key, "name"))
		return terms_rename(event, value, error);
	uint64_t *number = strcasecmp(key, "freq") ? &event->period : &event->frequency;
	event->period = event->frequency = 0;
	const char *end = event_number(value, number);
	return (end && !*end && *number <= INT64_MAX) ||
	       fail(error, "%s takes a whole number, not '%s'", key, value);
}

bool terms_apply_common(struct counted_event *event, const char *terms, struct error *error)
{
	CLEANUP(strings_finish) struct strings list = { 0 };
	strings_split(&list, terms, ",");
	EACH(term, list) {
		char *value = *term;
		const char *key = text_trim(strsep(&value, "="));
		if (!is_common(key))
			return fail(
				error,
				"a generic event takes only the term name=NAME, period=N or freq=HZ");
		if (!apply_common(event, key, value ? text_trim(value) : "", error))
			return false;
	}
	return true;
}

bool terms_are_optional(const char *pmu)
{
	return text_starts_with(pmu, "ibs_") || !strcmp(pmu, "intel_bts");
}

static enum lookup apply_term(struct draft *draft, char *value, enum term_kind turn, unsigned depth)
{
	const char *key = text_trim(strsep(&value, "="));
	value = value ? text_trim(value) : NULL;
	if (term_kind(draft, key, value) != turn || turn == TERM_IGNORED)
		return LOOKUP_FOUND;
	if (turn == TERM_COMMON)
		return lookup_of(apply_common(draft->event, key, value ?: "", draft->error));
	if (turn != TERM_EVENT)
		return lookup_of(set_number(draft, key, value ?: "1"));
	if (!depth && draft->events++)
		return LOOKUP_FAIL(draft->error, "it names two events; give each its own slashes");
	return set_event(draft, key, depth);
}

static enum lookup apply_terms(struct draft *draft, const char *terms, unsigned depth)
{
	if (depth > DEEPEST_ALIAS)
		return LOOKUP_FAIL(draft->error, "it is defined by itself");
	CLEANUP(strings_finish) struct strings list = { 0 };
	strings_split(&list, terms, ",");
	for (enum term_kind turn = 0; turn < TERM_KINDS; turn++)
		EACH(term, list) {
			AUTO_FREE char *copy = xstrdup(*term);
			enum lookup found = apply_term(draft, copy, turn, depth);
			if (found != LOOKUP_FOUND)
				return found;
		}
	return LOOKUP_FOUND;
}

static enum lookup add_encoding(const struct draft *draft)
{
	EACH(wanted, draft->wanted)
		if (**wanted)
			return LOOKUP_FAIL(draft->error, "it needs the term %s=VALUE", *wanted);
	if (!draft->events && !draft->fields && !terms_are_optional(draft->pmu->name))
		return LOOKUP_FAIL(draft->error, "it names no event, and sets no field");
	if (draft->generic.name && draft->fields)
		return LOOKUP_FAIL(draft->error, "%s is generic and has no fields: give event=CODE",
				   draft->generic.name);
	if (draft->generic.name) {
		generic_add_encoding(&draft->generic, draft->pmu, draft->event);
		return LOOKUP_FOUND;
	}
	struct perf_event_attr *attr = pmu_add_encoding(draft->pmu, draft->event);
	attr->config = draft->config[0];
	attr->config1 = draft->config[1];
	attr->config2 = draft->config[2];
	return LOOKUP_FOUND;
}

enum lookup terms_encode(struct counted_event *event, const struct pmu *pmu, const char *terms,
			 struct error *error)
{
	struct draft draft = { event, pmu, .error = error };
	enum lookup found = apply_terms(&draft, terms, 0);
	if (found == LOOKUP_FOUND)
		found = add_encoding(&draft);
	strings_finish(&draft.wanted);
	return found;
}
