/* perfroi doctor: says what can be counted here, and checks it against known answers. */
#include <strings.h>

#include "base/option.h"
#include "commands/command.h"
#include "doctor/checks.h"
#include "doctor/screen.h"

enum { OPTION_FORMAT = 256 };

static error_t parse(int key, char *text, struct argp_state *state)
{
	bool *json = state->input;
	struct error error = { 0 };
	if (key != OPTION_FORMAT && key != 'j')
		return ARGP_ERR_UNKNOWN;
	*json = key == 'j' || !strcasecmp(text, "json");
	return option_check(state,
			    *json || !strcasecmp(text, "table") ||
				    fail(&error, "--format takes table or json, not '%s'", text),
			    &error);
}

static const struct argp doctor_options = {
	.options =
		(const struct argp_option[]){
			{ "format", OPTION_FORMAT, "FORMAT", 0, "table (the default) or json" },
			{ "json", 'j', NULL, 0, "The same as --format json" },
			{ 0 } },
	.parser = parse,
	.doc = "Says what can be counted here, what stands in the way and how to mend it, and checks "
	       "the counters against known answers. Exits with 1 if a counter is wrong.\v"
	       "Example: perfroi doctor --json > doctor.json",
};

static int doctor_main(int argc, char **argv)
{
	CLEANUP(diagnosis_finish) struct diagnosis diagnosis = { 0 };
	struct machine machine;
	struct error error = { 0 };
	bool json = false;
	command_parse(&doctor_options, argc, argv, false, &json);
	machine_examine(&machine, &diagnosis);
	machine_obstacles(&machine, &diagnosis);
	if (!checks_run(&machine, &diagnosis, &error))
		return command_failed(&error);
	(json ? diagnosis_write : screen_print)(&diagnosis, stdout);
	if (fflush(stdout) || ferror(stdout)) {
		fail(&error, "cannot write the diagnosis: %m");
		return command_failed(&error);
	}
	return diagnosis_count(&diagnosis, CHECK_WRONG) > 0;
}

const struct command doctor_command = {
	"doctor",
	"Say what can be counted here, and check the counters",
	doctor_main,
};
