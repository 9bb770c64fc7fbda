/* One name to one event, from the first source that knows it. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events/modifiers.h"
#include "events/source.h"
#include "events/vendor.h"

static const struct source *const sources[] = {
	&generic_source,    &breakpoint_source, &raw_source,
	&tracepoint_source, &pmu_source,	&pfm_source
};

bool catalog_init(struct catalog *catalog, bool tracepoints, struct error *error)
{
	*catalog = (struct catalog){ 0 };
	if (!vendor_load(error))
		return false;
	for (size_t i = 0; i < LENGTH(sources); i++)
		if (sources[i]->list && (tracepoints || sources[i] != &tracepoint_source))
			sources[i]->list(catalog);
	catalog_drop_repeats(catalog);
	return true;
}

const char *event_number(const char *text, uint64_t *value)
{
	char *end;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

/* A PMU is named rather than numbered, as its number changes from boot to boot. */
static void print_encoding(FILE *out, const struct encoding *encoding)
{
	const struct perf_event_attr *attr = &encoding->attr;
	bool breakpoint = attr->type == PERF_TYPE_BREAKPOINT;
	const struct {
		const char *name;
		unsigned long long value;
	} fields[] = {
		{ "bp_type", attr->bp_type },
		{ breakpoint ? "bp_addr" : "config1", attr->config1 },
		{ breakpoint ? "bp_len" : "config2", attr->config2 },
		{ "exclude_user", attr->exclude_user },
		{ "exclude_kernel", attr->exclude_kernel },
		{ "exclude_hv", attr->exclude_hv },
		{ "exclude_idle", attr->exclude_idle },
		{ "exclude_host", attr->exclude_host },
		{ "exclude_guest", attr->exclude_guest },
		{ "precise_ip", attr->precise_ip },
		{ "pinned", attr->pinned },
	};
	if (encoding->cpus || (encoding->pmu && attr->type >= PERF_TYPE_MAX))
		fprintf(out, "pmu=%s,", encoding->pmu);
	if (attr->type < PERF_TYPE_MAX || !encoding->pmu)
		fprintf(out, "type=%u,", attr->type);
	fprintf(out, "config=%#llx", (unsigned long long)attr->config);
	for (size_t i = 0; i < LENGTH(fields); i++)
		if (fields[i].value)
			fprintf(out, fields[i].value < 10 ? ",%s=%llu" : ",%s=%#llx",
				fields[i].name, fields[i].value);
}

static char *origin_of(const struct counted_event *event)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	EACH(encoding, event->encodings) {
		fputs(encoding == event->encodings.items ? "" : " + ", out);
		print_encoding(out, encoding);
	}
	fputs(event->kind == EVENT_DURATION ? "wall clock" : "", out);
	fclose(out);
	return must(text);
}

/* Intel's kernel driver works these out from PERF_METRICS: event 0, with a umask from 0x80. */
static bool is_topdown_fraction(const struct counted_event *event)
{
	EACH(encoding, event->encodings)
		if (encoding->attr.type == PERF_TYPE_RAW &&
		    (encoding->attr.config & 0xf8ff) == 0x8000)
			return true;
	return false;
}

static bool is_implemented(const struct counted_event *event, struct error *error)
{
	struct pmus cores = pmu_cores();
	EACH(core, cores)
		EACH(encoding, event->encodings) {
			uint32_t type = encoding->attr.type;
			if ((type == core->type || type == PERF_TYPE_RAW) &&
			    !pmu_implements(core, encoding->attr.config))
				return fail(error, "%s does not implement it, and would count 0",
					    core->name);
		}
	return true;
}

/* Leaves `rest` at the modifiers that the source did not take. */
static enum lookup look_up(struct counted_event *event, const char *text, const char **rest,
			   struct error *error)
{
	AUTO_FREE char *bare = xstrndup(text, modifiers_start(text));
	enum lookup found = LOOKUP_UNKNOWN;
	*rest = text + strlen(bare);
	for (size_t i = 0; i < LENGTH(sources) && found == LOOKUP_UNKNOWN; i++) {
		if (!sources[i]->resolve)
			continue;
		if (sources[i]->own_modifiers && **rest &&
		    sources[i]->resolve(event, text, error) == LOOKUP_FOUND) {
			*rest = "";
			return LOOKUP_FOUND;
		}
		found = sources[i]->resolve(event, bare, error);
	}
	return found;
}

enum lookup event_resolve(struct counted_event *event, const char *text,
			  const char *group_modifiers, struct error *error)
{
	if (strlen(text) > LONGEST_EVENT)
		return LOOKUP_FAIL(error, "event '%.40s...' is longer than %d characters", text,
				   LONGEST_EVENT);
	const char *rest;
	enum lookup found = look_up(event, text, &rest, error);
	if (found == LOOKUP_UNKNOWN)
		return found;
	AUTO_FREE char *bare = xstrndup(text, modifiers_start(text));
	AUTO_FREE char *letters = xasprintf("%s%s", rest, group_modifiers);
	if (found == LOOKUP_FAILED || !modifiers_apply(event, letters, error))
		return LOOKUP_FAIL(error, "event '%s': %s", text, error->message);

	bool by_number = strchr(text, '/') || !strncasecmp(text, "0x", 2) ||
			 raw_number(bare, &(uint64_t){ 0 });
	if (event->kind == EVENT_CORE && !by_number && !is_implemented(event, error))
		return fail(error, "event '%s': %s", text, error->message), LOOKUP_ABSENT;

	bool joins = !*group_modifiers || *rest || strchr(text, 0)[-1] == '/';
	if (!event->quantity.name)
		event->quantity.name = xasprintf("%s%s%s", text, joins ? "" : ":", group_modifiers);
	event->quantity.shared = event->kind == EVENT_SOCKET;
	event->quantity.origin = origin_of(event);
	event->kernel_read = is_topdown_fraction(event);
	return LOOKUP_FOUND;
}

bool event_same(const struct counted_event *a, const struct counted_event *b)
{
	return !strcmp(a->quantity.origin, b->quantity.origin) &&
	       a->quantity.scale == b->quantity.scale;
}

void event_finish(struct counted_event *event)
{
	EACH(encoding, event->encodings) {
		free(encoding->pmu);
		free(encoding->cpus);
	}
	free(event->encodings.items);
	free(event->quantity.name);
	free(event->quantity.meaning);
	free(event->quantity.unit);
	free(event->quantity.origin);
	*event = (struct counted_event){ 0 };
}
