#include "events/listing.h"

#include <fnmatch.h>
#include <string.h>

#include "events/source.h"

static void print_row(struct listing *listing, const char *family, const char *name,
		      const char *text)
{
	AUTO_FREE char *safe_name = text_printable(name), *safe_text = text_printable(text);
	if (!listing->family || strcmp(listing->family, family) != 0)
		printf("%s%s\n", listing->family ? "\n" : "", family);
	listing->family = family;
	listing->shown++;
	printf("  %-*s%s%s\n", *text ? 30 : 0, safe_name, *text ? "  " : "", safe_text);
}

static void print_selection(struct listing *listing)
{
	EACH(event, listing->selection.events) {
		const struct quantity *quantity = &event->quantity;
		AUTO_FREE char *scale = xasprintf("  scale=%.10g", quantity->scale);
		AUTO_FREE char *group = xasprintf("  group=%u", event->group);
		AUTO_FREE char *text =
			xasprintf("%s%s%s%s%s%s", quantity->origin, quantity->scale ? scale : "",
				  quantity->unit ? "  unit=" : "", quantity->unit ?: "",
				  event->group ? group : "", quantity->shared ? "  shared" : "");
		print_row(listing, "events", quantity->name, text);
	}
	EACH(metric, listing->selection.metrics)
		print_row(listing, "metrics", metric->name, metric->formula);
	EACH(sentence, listing->selection.lacking)
		print_row(listing, "lacking", *sentence, "");
}

static bool is_wanted(const struct listing *listing, const char *family, const char *name)
{
	EACH(pattern, listing->patterns)
		if (strcasestr(name, *pattern) || !fnmatch(*pattern, name, FNM_CASEFOLD) ||
		    !strcasecmp(*pattern, family))
			return true;
	return !listing->patterns.count;
}

static bool counts(const struct listing *listing, const char *name, struct error *error)
{
	CLEANUP(event_finish) struct counted_event event = { 0 };
	enum lookup found = event_resolve(&event, name, "", error);
	if (found == LOOKUP_UNKNOWN)
		return fail(error, "this machine lacks its PMU, or the event that it stands for");
	return found == LOOKUP_FOUND && listing->countable(&event, error);
}

/* Closing a tracepoint takes tens of milliseconds, so one answers for all. */
static bool tracepoint_counts(struct listing *listing, const char *name, struct error *error)
{
	if (!TAKE(listing->traced, true))
		listing->traceable = counts(listing, name, &listing->trace_obstacle);
	*error = listing->trace_obstacle;
	return listing->traceable;
}

static void print_event(struct listing *listing, const struct catalog_entry *entry)
{
	struct error error = { 0 };
	bool tracepoint = !strcmp(entry->family, "tracepoint");
	if (tracepoint ? tracepoint_counts(listing, entry->name, &error)
		       : counts(listing, entry->name, &error)) {
		print_row(listing, entry->family, entry->name, entry->description);
	} else if (listing->all) {
		AUTO_FREE char *text = xasprintf("(does not count: %s)", error.message);
		print_row(listing, entry->family, entry->name, text);
	} else if (!listing->uncountable++) {
		fail(&listing->obstacle, "%s: %s", entry->name, error.message);
	}
}

static void print_set(struct listing *listing, const char *name)
{
	CLEANUP(event_selection_finish) struct event_selection selection = { 0 };
	AUTO_FREE char *summary = set_summary(name);
	struct error error = { 0 };
	bool usable = event_selection_add_set(&selection, name, &error) && selection.metrics.count;
	if (usable)
		print_row(listing, "sets", name, summary);
	else if (listing->all)
		print_row(listing, "sets", name, "(has nothing on this machine)");
}

static bool print_catalog(struct listing *listing, struct error *error)
{
	CLEANUP(catalog_finish) struct catalog catalog;
	CLEANUP(strings_finish) struct strings sets = { 0 };
	if (!catalog_init(&catalog, listing->patterns.count, error))
		return false;
	EACH(entry, catalog)
		if (is_wanted(listing, entry->family, entry->name))
			print_event(listing, entry);
	sets_builtin(&sets);
	EACH(set, sets)
		if (is_wanted(listing, "sets", *set))
			print_set(listing, *set);

	fflush(stdout);
	if (!listing->patterns.count)
		fputs("\n'perfroi list tracepoint' shows the kernel's tracepoints.\n", stderr);
	AUTO_FREE char *obstacle = text_printable(listing->obstacle.message);
	if (listing->uncountable)
		fprintf(stderr,
			"\nKnown names that do not count here: %zu; --all shows them. The first is %s\n",
			listing->uncountable, obstacle);

	error->status = 1;
	return listing->shown || listing->uncountable ||
	       fail(error, "no name matches; the nearest is '%s'",
		    catalog_nearest(&catalog, listing->patterns.items[0]));
}

bool listing_print(struct listing *listing, struct error *error)
{
	const struct event_selection *selection = &listing->selection;
	if ((listing->all || listing->patterns.count) &&
	    (selection->events.count || selection->sets.count || selection->formulas.count))
		return fail(
			error,
			"%s chooses from the whole list, and does not apply with --event, --metrics or --metric",
			listing->all ? "--all" : "a PATTERN");
	print_selection(listing);
	return listing->shown || print_catalog(listing, error);
}

void listing_finish(struct listing *listing)
{
	event_selection_finish(&listing->selection);
	strings_finish(&listing->patterns);
}
