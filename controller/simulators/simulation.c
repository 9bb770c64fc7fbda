#include "simulators/simulation.h"

#include <errno.h>
#include <perfroi_marker.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/build_id.h"
#include "base/input_files.h"
#include "base/program.h"
#include "base/redaction.h"
#include "simulators/geometry.h"

static void simulation_finish(struct simulation *simulation)
{
	free(simulation->path);
	journal_destroy(&simulation->journal);
	close_at(&simulation->journal_fd);
	strings_finish(&simulation->environment);
	strings_finish(&simulation->fifo_paths);
}

char *simulation_find(const struct simulation *simulation, const char *name, const char *package,
		      struct error *error)
{
	const char *chosen = simulation->options->program;
	AUTO_FREE char *found = program_path(chosen ?: name);
	/* A full path, since the target may change its directory and then start a program. */
	char *path = found && !access(found, X_OK) ? realpath(found, NULL) : NULL;
	if (path)
		input_files_add(path);
	if (!path && chosen)
		fail(error, "--simulator: cannot run %s", chosen);
	else if (!path)
		fail(error,
		     "%s is not installed; install it (on Debian, `apt install %s`), or give its "
		     "path with --simulator",
		     name, package);
	return path;
}

/* The first line of what `program --version` says. */
static void record_version(struct properties *settings, char *program)
{
	AUTO_CLOSE int output = memfd_create("version", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	pid_t child;
	char text[256] = "";
	if (!posix_spawn(&child, program, &actions, NULL, (char *[]){ program, "--version", NULL },
			 environ) &&
	    waitpid(child, NULL, 0) == child && pread(output, text, sizeof text - 1, 0) > 0)
		properties_set(settings, "simulator", "%.*s", (int)strcspn(text, "\n"), text);
	posix_spawn_file_actions_destroy(&actions);
}

bool simulation_launch(struct simulation *simulation, char *const *command, struct error *error)
{
	strings_add(&simulation->environment, PERFROI_CALIBRATE_VARIABLE "=1");
	struct launch launch = { command, simulation->environment, simulation->trial->pin,
				 .no_aslr = true, .simulated = true };
	CLEANUP(result_finish) struct result seen = { 0 };
	if (!launch_run(&launch, &seen, simulation->interrupted, error))
		return false;

	struct result *result = simulation->result;
	result->exit_code = seen.exit_code;
	result->exit_signal = seen.exit_signal;
	record_command(&result->command, simulation->trial->command);
	filter_record(&simulation->options->filter, &result->settings);
	if (simulation->options->sysroot)
		properties_set(&result->settings, "sysroot", "%s", simulation->options->sysroot);
	if (simulation->trial->pin)
		properties_set(&result->settings, "affinity", "%s", simulation->trial->pin);
	static const char *const kept[] = { "perfroi", "host", "architecture", "aslr" };
	for (size_t i = 0; i < LENGTH(kept); i++)
		if (properties_get(&seen.settings, kept[i]))
			properties_set(&result->settings, kept[i], "%s",
				       properties_get(&seen.settings, kept[i]));
	AUTO_FREE char *build_id = build_id_find(simulation->path);
	if (build_id)
		properties_set(&result->settings, "build_id", "%s", build_id);
	record_version(&result->settings, command[0]);
	if (simulation->options->caches)
		geometry_describe(simulation->options->levels, &result->settings);
	EACH(region, seen.regions)
		strings_take(&simulation->fifo_paths, strings_join(&(*region)->path, "/"));
	return true;
}

static journal_offset store_globs(struct journal *journal, const struct strings *globs)
{
	AUTO_FREE char *list = strings_join(globs, ",");
	return globs->count ? journal_store(journal, list, strlen(list) + 1) : 0;
}

static bool inspect(struct simulation *simulation, struct error *error)
{
	const char *name = simulation->trial->command[0];
	if ((simulation->path = program_path(name)) &&
	    guest_inspect(&simulation->guest, simulation->path))
		return true;
	error->status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
	return fail(error, "cannot run %s: %m", simulation->guest.interpreter ?: name);
}

/* A program may mark one region both on the FIFOs and with xchg markers. */
static void note_fifo_regions(const struct simulator *simulator,
			      const struct simulation *simulation)
{
	uint64_t missing = 0;
	const char *first = NULL;
	EACH(path, simulation->fifo_paths)
		if (!result_find_region(simulation->result, &(struct strings){ path, 1 },
					SCOPE_PROCESS, &(struct properties){ 0 }) &&
		    !missing++)
			first = *path;
	if (missing)
		result_note(simulation->result, "no-markers", NULL, missing,
			    "%s cannot count between messages on the FIFOs, as for '%s'; "
			    "mark the regions with perfroi.h%s",
			    simulator->name, first,
			    simulator->full_model ? " or with the xchg markers"
						  : ", or use `perfroi sim qemu`");
}

bool simulation_run(const struct simulator *simulator, const struct simulation_options *options,
		    const struct trial *trial, struct result *result, bool *interrupted,
		    struct error *error)
{
	CLEANUP(simulation_finish)
	struct simulation simulation = { options, trial, .journal_fd = -1, .result = result,
					 .interrupted = interrupted };
	if (!inspect(&simulation, error))
		return false;
	struct journal *journal = simulation.journal = journal_create(&simulation.journal_fd);
	if (!journal)
		return fail(error, JOURNAL_REFUSED);
	journal->only = store_globs(journal, &options->filter.only);
	journal->exclude = store_globs(journal, &options->filter.exclude);
	journal->skip = options->filter.skip;
	result->source = xstrdup(simulator->name);
	if (!simulator->run(&simulation, error))
		return false;

	if (result->exit_signal == SIGILL)
		result_note(
			result, "illegal-instruction", NULL, 1,
			"the program may use instructions that %s lacks, such as AVX-512; build it "
			"without -march=native",
			simulator->name);
	note_fifo_regions(simulator, &simulation);
	return true;
}
