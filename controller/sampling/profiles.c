/* Turns what a collector has added up into the profiles and notes of a result. */
#include <inttypes.h>
#include <string.h>

#include "sampling/collector.h"

static struct profile *profile_of(struct collector *collector, uint64_t bucket)
{
	return &collector->buckets.items[bucket].profile;
}

static struct location locate(struct collector *collector, uint64_t number, bool with_line)
{
	const struct place *place = &collector->places.list.items[number];
	return symbols_locate(collector->places.symbols, place->module, place->offset, with_line);
}

static const struct module *module_at(const struct collector *collector, uint64_t place)
{
	return collector->places.list.items[place].module;
}

/* Reads the files' lines and the kernel's functions side by side, as both take long. */
static void read_symbols(struct collector *collector)
{
	struct places *places = &collector->places;
	if (places->kernel.looked_up)
		symbols_expect_kernel(places->symbols);
	EACH(spot, collector->spots.entries)
		if (module_at(collector, spot->second) != &places->kernel)
			locate(collector, spot->second, true);
}

static void add_spots(struct collector *collector, struct result *result)
{
	EACH(spot, collector->spots.entries) {
		const struct module *module = module_at(collector, spot->second);
		struct location location = locate(collector, spot->second, true);
		*APPEND(profile_of(collector, spot->first)->spots) =
			(struct hot_spot){ xstrdup(location.function),
					   xstrdup(module->name),
					   xstrdup(location.file),
					   location.line,
					   spot->samples,
					   spot->events };
		if (module->gone)
			result_note(
				result, "no-symbols", module->name, spot->samples,
				"its samples have no names: the file cannot be read, or has changed since it was mapped");
	}
}

static char *frame_name(struct collector *collector, uint64_t place)
{
	return profile_frame_name(locate(collector, place, false).function,
				  module_at(collector, place)->name);
}

static void add_stacks(struct collector *collector)
{
	const struct entry *frames = collector->frames.entries.items;
	EACH(innermost, collector->frames.entries) {
		if (!innermost->samples)
			continue;
		uint32_t places[MOST_FRAMES];
		size_t depth = 0;
		uint64_t frame = innermost - frames;
		for (; frame < ROOT_OF(0); frame = frames[frame].first)
			places[depth++] = frames[frame].second;
		struct hot_stack *stack = APPEND(profile_of(collector, (uint32_t)frame)->stacks);
		stack->samples = innermost->samples;
		stack->events = innermost->events;
		while (depth--)
			strings_take(&stack->functions, frame_name(collector, places[depth]));
	}
}

static void add_pages(struct collector *collector)
{
	EACH(page, collector->pages.entries) {
		const struct entry *mapping =
			&collector->mappings.entries.items[(uint32_t)page->first];
		const struct module *module = (const void *)(uintptr_t)mapping->first;
		*APPEND(profile_of(collector, page->first >> 32)->pages) =
			(struct hot_page){ mapping->second ? xasprintf("[anon %#" PRIx64 "]",
								       mapping->second)
							   : xstrdup(module->name),
					   page->second, page->samples, page->events };
	}
}

/* Such as "search+0x2c (tree.c:41)". */
static char *branch_end(struct collector *collector, uint32_t place)
{
	struct location location = locate(collector, place, true);
	AUTO_FREE char *name = frame_name(collector, place);
	AUTO_FREE char *line = location.file ? xasprintf(" (%s:%" PRIu64 ")",
							 basename(location.file), location.line)
					     : NULL;
	return xasprintf("%s+0x%" PRIx64 "%s", name,
			 location.function ? location.within
					   : collector->places.list.items[place].offset,
			 line ?: "");
}

static bool knows_predictions(const struct collector *collector, unsigned event)
{
	return collector->sampling->events.items[event].format != FORMAT_BTS ||
	       collector->states[event].predictions;
}

static void add_branches(struct collector *collector)
{
	EACH(branch, collector->branches.entries) {
		bool known =
			knows_predictions(collector, collector->buckets.items[branch->first].event);
		*APPEND(profile_of(collector, branch->first)->branches) =
			(struct hot_branch){ branch_end(collector, branch->second >> 32),
					     branch_end(collector, (uint32_t)branch->second),
					     branch->samples, known ? branch->events : 0 };
	}
}

static void note(struct result *result, const char *kind, const char *subject, uint64_t count,
		 const char *text)
{
	if (count)
		result_note(result, kind, subject, count, "%s", text);
}

static void note_event(struct collector *collector, unsigned index, struct result *result)
{
	const struct sampled_event *event = &collector->sampling->events.items[index];
	const struct event_state *state = &collector->states[index];
	uint64_t throttled = 0, latencies = 0;
	EACH(bucket, collector->buckets)
		if (bucket->event == index) {
			throttled += bucket->profile.throttled;
			latencies += bucket->profile.latency.count;
		}
	note(result, "no-samples", event->label, !state->taken,
	     "no sample was taken; the event did not happen, or its period is too long");
	note(result, "samples-lost", event->label, profile_of(collector, index)->lost,
	     "samples were lost, of any region, as they came faster than they were read; use a longer period");
	note(result, "samples-lost", event->label, state->gaps,
	     "branches were lost each time that the AUX area was full");
	note(result, "samples-throttled", event->label, throttled,
	     "the kernel paused sampling, past kernel.perf_event_max_sample_rate; use a longer period");
	note(result, "samples-stopped", event->label, collector_is_done(collector, index),
	     "--sample-stop ended sampling, so its hot spots are those of the run's beginning");
	note(result, "no-weights", event->label,
	     state->taken && !latencies && event->sample_type & PERF_SAMPLE_WEIGHT,
	     "its samples have no latencies; on Intel, mem-loads has them");
	note(result, "no-predictions", event->label,
	     state->taken && !knows_predictions(collector, index),
	     "this CPU's BTS does not say which branches were mispredicted, so none is shown as such");
}

static void add_notes(struct collector *collector, struct result *result)
{
	for (unsigned event = 0; event < collector->sampling->events.count; event++)
		note_event(collector, event, result);
	uint64_t cut = collector->places.stacks_cut;
	note(result, "stacks-cut", NULL, cut > collector->places.stacks / 10 ? cut : 0,
	     "stacks lack their outer callers; copy more of each, as with --sample-stacks=dwarf,60k");
	note(result, "no-symbols", NULL, !images_usable(),
	     "samples have no functions or lines: that needs libdw, when perfroi is built and when it runs");
	note(result, "samples-lost", NULL, collector->lost_changes,
	     "records of new mappings and processes were lost, so some samples may have no name or a wrong one");
	note(result, "samples-lost", NULL, collector->malformed,
	     "records from the kernel could not be understood");
	note(result, "samples-limit", NULL, collector->stacks_left_out,
	     "samples lack their callers: there were too many different stacks");
	note(result, "samples-limit", NULL, collector->pages_left_out,
	     "samples are counted at address 0 of their mapping: there were too many different pages");
	note(result, "samples-limit", NULL, collector->branches_left_out,
	     "branches were left out: there were too many different ones");
}

void collector_report(struct collector *collector, struct result *result)
{
	read_symbols(collector);
	collector_fold_frames(collector);
	add_spots(collector, result);
	add_stacks(collector);
	add_pages(collector);
	add_branches(collector);
	add_notes(collector, result);
	for (unsigned index = 0; index < collector->sampling->events.count; index++) {
		const struct sampled_event *event = &collector->sampling->events.items[index];
		EACH(bucket, collector->buckets) {
			if (bucket->event != index)
				continue;
			struct profile *profile =
				APPEND((bucket->region ?: &result->total)->profiles);
			*profile = TAKE(bucket->profile, (struct profile){ 0 });
			profile->event = xstrdup(event->label);
			profile->period = event->period;
			profile->frequency = event->frequency;
			profile_settle(profile);
		}
	}
}
