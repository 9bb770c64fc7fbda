/* perfroi probe: measures the memory system. */
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/input_files.h"
#include "base/option.h"
#include "base/size.h"
#include "base/workload.h"
#include "commands/command.h"
#include "experiment/destination.h"
#include "probe/summary.h"
#include "probe/survey.h"
#include "results/run_ids.h"

enum { OPTION_PIN = 256, OPTION_MAX_SIZE };
enum { LEAST_MAX_SIZE = 1 << 20, USUAL_MAX_SIZE = 256 << 20, MOST_USUAL_MAX_SIZE = 1 << 30 };

struct options {
	const char *output;
	uint64_t cpu, max_size, rounds;
	char **arguments;
};

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;
	struct error error = { 0 };
	switch (key) {
	case 'o':
		options->output = text;
		return 0;
	case 'r':
		return option_check(
			state, text_to_count(text, "--rounds", 2, 1000, &options->rounds, &error),
			&error);
	case OPTION_PIN:
		return option_check(state,
				    text_to_count(text, "--pin", 0, 1 << 16, &options->cpu, &error),
				    &error);
	case OPTION_MAX_SIZE:
		return option_check(
			state,
			size_parse(text, "--max-size", &options->max_size, &error) &&
				(options->max_size >= LEAST_MAX_SIZE ||
				 fail(&error, "--max-size takes 1M or more, not '%s'", text)),
			&error);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp probe_options = {
	.options =
		(const struct argp_option[]){
			{ "output", 'o', "FILE", 0,
			  "Save the sweeps and the findings as a result" },
			{ "pin", OPTION_PIN, "CPU", 0,
			  "The CPU to measure (default: the one it starts on)" },
			{ "rounds", 'r', "N", 0,
			  "Times to run the sweeps (default: 2 to 8, as time allows)" },
			{ "max-size", OPTION_MAX_SIZE, "SIZE", 0,
			  "The most memory to sweep (default: 4 times the largest cache, within 256M to 1G)" },
			{ 0 } },
	.parser = parse,
	.doc = "Measures the caches, the TLBs and memory, and shows them beside what sysfs claims. It "
	       "needs no privilege and no counters.\v"
	       "Example: perfroi probe -o memory.json && perfroi report --format html -o memory.html "
	       "memory.json",
};

static uint64_t usual_max_size(const struct claims *claims, uint64_t memory)
{
	uint64_t size = USUAL_MAX_SIZE;
	while (size < 4 * claims->largest && size < MOST_USUAL_MAX_SIZE)
		size *= 2;
	while (size > memory / 4)
		size /= 2;
	return size;
}

static bool probe(const struct options *options, struct error *error)
{
	AUTO_FREE char *workload = workload_path(error);
	if (!workload)
		return false;
	input_files_add(workload);
	CLEANUP(destination_finish) struct destination destination = { 0 };
	if (options->output && !destination_init(&destination, options->output, true, error))
		return false;

	AUTO_FREE char *cpu = xasprintf("%" PRIu64, options->cpu);
	AUTO_FREE char *caches = xasprintf("/sys/devices/system/cpu/cpu%s/cache", cpu);
	struct survey survey = { workload, cpu, claims_read(caches), options->max_size,
				 options->rounds };
	uint64_t memory = sysconf(_SC_PHYS_PAGES) * survey.claims.page;
	if (survey.max_size > memory)
		return fail(error, "--max-size is more than the machine's %" PRIu64 " bytes",
			    memory);
	if (!survey.max_size)
		survey.max_size = usual_max_size(&survey.claims, memory);

	CLEANUP(result_finish) struct result result = { 0 };
	bool finished = survey_run(&survey, &result, error);
	/* The result would name only the first of the many commands. */
	strings_finish(&result.command);
	strings_split(&result.command, "perfroi probe", " ");
	for (char **argument = options->arguments; *argument; argument++)
		strings_add(&result.command, *argument);
	APPEND(result.run_ids)->id = run_id_generate();
	if (finished) {
		struct findings findings = findings_of(&result, &survey.claims);
		bool piped = options->output && !strcmp(options->output, "-");
		summary_print(&findings, &survey.claims, piped ? stderr : stdout);
		summary_record(&findings, &survey.claims, &result.settings);
	}
	return (!options->output || !result.regions.count ||
		destination_deliver(&destination, &result, true, error)) &&
	       finished;
}

static int probe_main(int argc, char **argv)
{
	int cpu = sched_getcpu();
	struct options options = { .cpu = cpu < 0 ? 0 : cpu, .arguments = argv + 1 };
	struct error error = { 0 };
	command_parse(&probe_options, argc, argv, false, &options);
	return probe(&options, &error) ? 0 : command_failed(&error);
}

const struct command probe_command = {
	"probe",
	"Measure the caches, the TLBs and memory",
	probe_main,
};
