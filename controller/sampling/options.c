#include "sampling/options.h"

#include <inttypes.h>
#include <string.h>

#include "base/option.h"
#include "base/size.h"

enum { SAMPLE = 0x5300, PERIOD, FREQUENCY, STOP, STACKS, ADDRESSES, WEIGHTS, BRANCHES };
enum { MOST_SAMPLED_EVENTS = 32, LEAST_STACK_BYTES = 256, MOST_STACK_BYTES = 60 << 10 };

static bool add_events(struct events *events, const char *text, struct error *error)
{
	return events_parse(events, text, error) &&
	       (events->count <= MOST_SAMPLED_EVENTS ||
		fail(error, "%zu events are too many to sample: the limit is %d", events->count,
		     MOST_SAMPLED_EVENTS));
}

static bool set_number(uint64_t *number, const char *text, const char *option, struct error *error)
{
	if (*number)
		return fail(
			error,
			"%s is given twice; an event takes a rate of its own as in cycles/period=100000/ or cycles/freq=1000/",
			option);
	return text_to_count(text, option, 1, INT64_MAX, number, error);
}

static bool choose_stacks(struct sampling_options *options, const char *how, struct error *error)
{
	options->stacks = !how ? STACKS_BEST : strcasecmp(how, "fp") ? STACKS_DWARF : STACKS_FP;
	if (options->stacks != STACKS_DWARF || !strcasecmp(how, "dwarf"))
		return true;
	if (strncasecmp(how, "dwarf,", 6) != 0)
		return fail(error, "--sample-stacks takes fp, dwarf or dwarf,SIZE, not '%s'", how);
	return size_parse(how + 6, "--sample-stacks", &options->stack_bytes, error) &&
	       ((options->stack_bytes >= LEAST_STACK_BYTES &&
		 options->stack_bytes <= MOST_STACK_BYTES) ||
		fail(error, "--sample-stacks copies from %d bytes to %d KiB of stack, not %s",
		     LEAST_STACK_BYTES, MOST_STACK_BYTES >> 10, how + 6));
}

static bool check(const struct sampling_options *options, struct error *error)
{
	if (options->period && options->frequency)
		return fail(error, "give --sample-period or --sample-frequency, not both");
	bool details = options->period || options->frequency || options->stop || options->stacks ||
		       options->addresses || options->weights || options->branches;
	return options->events.count || !details ||
	       fail(error, "nothing is sampled; add an event, as in '--sample cpu-clock'");
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct sampling_options *options = state->input;
	struct error error = { 0 };
	bool accepted = true;
	switch (key) {
	case SAMPLE:
		accepted = add_events(&options->events, value, &error);
		break;
	case PERIOD:
		accepted = set_number(&options->period, value, "--sample-period", &error);
		break;
	case FREQUENCY:
		accepted = set_number(&options->frequency, value, "--sample-frequency", &error);
		break;
	case STOP:
		accepted =
			text_to_count(value, "--sample-stop", 1, INT64_MAX, &options->stop, &error);
		break;
	case STACKS:
		accepted = choose_stacks(options, value, &error);
		break;
	case ADDRESSES:
		options->addresses = true;
		break;
	case WEIGHTS:
		options->weights = true;
		break;
	case BRANCHES:
		options->branches = true;
		break;
	case ARGP_KEY_SUCCESS:
		accepted = check(options, &error);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return option_check(state, accepted, &error);
}

const struct argp sampling_options = {
	(const struct argp_option[]){
		{ "sample", SAMPLE, "EVENTS", 0,
		  "Show each region's hot spots by these, such as cpu-clock; may be repeated" },
		{ "sample-period", PERIOD, "N", 0, "Take a sample every N events" },
		{ "sample-frequency", FREQUENCY, "HZ", 0,
		  "Take so many samples a second (4000, for clocks and hardware)" },
		{ "sample-stop", STOP, "N", 0, "Stop after N samples of each event" },
		{ "sample-stacks", STACKS, "dwarf[,SIZE]|fp", OPTION_ARG_OPTIONAL,
		  "Record call stacks" },
		{ "sample-addresses", ADDRESSES, NULL, 0, "Record the pages that were touched" },
		{ "sample-weights", WEIGHTS, NULL, 0, "Record latencies (Intel PEBS, AMD IBS)" },
		{ "sample-branches", BRANCHES, NULL, 0, "Record the last branches (LBR)" },
		{ 0 },
	},
	parse,
};

void sampling_options_record(const struct sampling_options *options, struct properties *settings)
{
	static const char *const stack_methods[] = { [STACKS_BEST] = "on",
						     [STACKS_DWARF] = "dwarf",
						     [STACKS_FP] = "fp" };
	CLEANUP(strings_finish) struct strings names = {};
	EACH(event, options->events)
		strings_add(&names, event->quantity.name);
	AUTO_FREE char *events = names.count ? strings_join(&names, ",") : nullptr;
	const struct {
		const char *name, *text;
		uint64_t number;
	} values[] = {
		{ "sample", events },
		{ "sample_period", .number = options->period },
		{ "sample_frequency", .number = options->frequency },
		{ "sample_stop", .number = options->stop },
		{ "sample_stacks", stack_methods[options->stacks] },
		{ "sample_stack_bytes", .number = options->stack_bytes },
		{ "sample_addresses", options->addresses ? "on" : nullptr },
		{ "sample_weights", options->weights ? "on" : nullptr },
		{ "sample_branches", options->branches ? "on" : nullptr },
	};
	for (size_t i = 0; i < LENGTH(values); i++)
		if (values[i].text)
			properties_set(settings, values[i].name, "%s", values[i].text);
		else if (values[i].number)
			properties_set(settings, values[i].name, "%" PRIu64, values[i].number);
}
