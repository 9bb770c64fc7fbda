/* Folded stacks, for flame graphs: samples where there are any, or else regions' self costs. */
#include <inttypes.h>
#include <string.h>

#include "report/view.h"
#include "results/remarks.h"

struct folding {
	const char *event; /* NULL for the first that was sampled */
	bool both_scopes;
	FILE *out;
};

static void add_frame(struct strings *frames, const char *name)
{
	AUTO_FREE char *printable = text_printable(name);
	strings_take(frames, text_replace(printable, ";", "\\x3b"));
}

/* A flame graph adds children to their parent, so each scope and point gets a root of its own. */
static void print_stack(const struct folding *folding, const struct region *region,
			const struct strings *functions, uint64_t weight, const char *root)
{
	if (!weight)
		return;
	CLEANUP(strings_finish) struct strings frames = { 0 };
	AUTO_FREE char *params = properties_text(&region->params);
	if (root && *root)
		add_frame(&frames, root);
	if (*params)
		add_frame(&frames, params);
	if (folding->both_scopes)
		add_frame(&frames, scope_names[region->scope]);
	if (!region->path.count)
		add_frame(&frames, "[outside the regions]");
	EACH(name, region->path)
		add_frame(&frames, *name);
	EACH(name, *functions)
		add_frame(&frames, *name);
	AUTO_FREE char *line = strings_join(&frames, ";");
	fprintf(folding->out, "%s %" PRIu64 "\n", line, weight);
}

/* At a frequency, or at several periods, samples stand for different numbers of events. */
static uint64_t weight_of(const struct profile *profile, uint64_t samples, uint64_t events)
{
	return (profile->frequency || !profile->period) && profile->events ? events : samples;
}

static bool print_samples(struct folding *folding, const struct region *region)
{
	bool found = false;
	EACH(profile, region->profiles) {
		folding->event = folding->event ?: profile->event;
		if (strcasecmp(folding->event, profile->event) != 0)
			continue;
		found = true;
		EACH(stack, profile->stacks)
			print_stack(folding, region, &stack->functions,
				    weight_of(profile, stack->samples, stack->events), NULL);
		EACH(spot, profile->spots) {
			AUTO_FREE char *name = profile_frame_name(spot->function, spot->module);
			if (!profile->stacks.count)
				print_stack(folding, region, &(struct strings){ &name, 1 },
					    weight_of(profile, spot->samples, spot->events), NULL);
		}
	}
	return found;
}

static bool print_costs(struct folding *folding, const struct result *result, size_t index,
			struct error *error)
{
	const struct quantity *quantity = quantity_at(result, index);
	AUTO_FREE char *label = quantity_title(quantity);
	double running = 1;
	if (!result->regions.count)
		return fail(error, "the result has neither regions nor samples to fold");
	EACH(region, result->regions) {
		const struct counter *counter = counter_at(&(*region)->all, index);
		if (counter->reason)
			return fail(
				error,
				"cannot fold %s of region '%s': %s; choose another event with -e, or use --exclude",
				label, region_name(*region), counter->reason);
		folding->both_scopes |= (*region)->scope != result->regions.items[0]->scope;
		running = counter_running(counter) < running ? counter_running(counter) : running;
	}
	/* The format has no comments, so what qualifies the figures is a frame under them all. */
	AUTO_FREE char *share =
		running < 1 ? xasprintf(" (scaled from %d%% or more)", (int)(100 * running)) : NULL;
	AUTO_FREE char *root =
		share || quantity->mode != MODE_ALL || quantity->shared || result->net
			? xasprintf("%s%s%s", label, result->net ? " (net)" : "", share ?: "")
			: NULL;
	EACH(region, result->regions)
		print_stack(folding, *region, &(struct strings){ 0 },
			    counter_at(&(*region)->all, index)->sum, root);
	return true;
}

bool report_folded(const struct result *result, const struct view *view, FILE *out,
		   struct error *error)
{
	if (view->events.count > 1)
		return fail(error, "folded stacks hold one event; give -e only one");
	struct folding folding = { view->events.count ? view->events.items[0] : NULL, .out = out };
	bool sampled = false;
	EACH(region, result->regions)
		sampled |= print_samples(&folding, *region);
	for (size_t i = 0; !view->only.count && !view->top && i < (result->points.count ?: 1); i++)
		sampled |= print_samples(&folding, result->points.count ? result->points.items[i]
									: &result->total);
	if (sampled)
		return !view->net ||
		       fail(error,
			    "--net does not apply to samples; -e time folds the regions' own costs");
	return print_costs(&folding, result,
			   folding.event ? (size_t)(result_find_event(result, folding.event) + 1)
					 : result_main_quantity(result),
			   error);
}
