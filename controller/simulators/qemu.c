/* Runs a program under qemu-user with our plugin. */
#include <elf.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "simulators/geometry.h"
#include "simulators/journal/result.h"
#include "simulators/simulation.h"

#define PLUGIN "perfroi-qemu.so"

static const struct architecture {
	int machine;
	const char *name, *debian;
} architectures[] = {
	{ EM_X86_64, "x86_64", "amd64" },
	{ EM_AARCH64, "aarch64", "arm64" },
	{ EM_RISCV, "riscv64", "riscv64" },
};

static char *find_plugin(struct error *error)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *beside = self ? dirname(self) : "";
	const char *const places[][2] = {
		{ beside, "/" PERFROI_PLUGIN_BUILT },
		{ beside, "/" PERFROI_PLUGIN_FROM_BINDIR },
		{ beside, "" },
		{ "", PERFROI_PLUGIN_INSTALLED },
	};
	for (size_t i = 0; i < LENGTH(places); i++) {
		AUTO_FREE char *path = xasprintf("%s%s/" PLUGIN, places[i][0], places[i][1]);
		if (!access(path, R_OK))
			return TAKE(path, NULL);
	}
	fail(error, "the plugin " PLUGIN " is neither in " PERFROI_PLUGIN_INSTALLED
		    " nor beside perfroi; install perfroi again");
	return NULL;
}

static bool has_loader(const struct guest *guest, const char *root)
{
	AUTO_FREE char *path = xasprintf("%s%s", root, guest->loader);
	return !access(path, R_OK);
}

/* Where a program of another architecture finds its libraries. */
static bool choose_sysroot(const struct simulation *simulation,
			   const struct architecture *architecture, struct guest_setup *setup,
			   struct error *error)
{
	const struct guest *guest = &simulation->guest;
	const char *chosen = simulation->options->sysroot ?: getenv("QEMU_LD_PREFIX");
	if (chosen && !realpath(chosen, setup->sysroot))
		return fail(error, "cannot use %s as the root of the libraries: %m", chosen);
	if (!*guest->loader || has_loader(guest, "") || has_loader(guest, setup->sysroot))
		return true;
	if (!chosen)
		snprintf(setup->sysroot, sizeof setup->sysroot, "/usr/%s-linux-gnu",
			 architecture->name);
	return has_loader(guest, setup->sysroot) ||
	       fail(error,
		    "%s needs %s, which is not under / or %s; give its root with --sysroot, install "
		    "it (on Debian, `apt install libc6-%s-cross`), or link with -static",
		    simulation->path, guest->loader, setup->sysroot, architecture->debian);
}

static bool set_up(struct simulation *simulation, const struct architecture *architecture,
		   struct guest_setup *setup, struct error *error)
{
	AUTO_FREE char *name = xasprintf("qemu-%s", architecture->name);
	AUTO_FREE char *qemu = simulation_find(simulation, name, "qemu-user", error);
	AUTO_FREE char *plugin = qemu ? find_plugin(error) : NULL;
	if (!plugin)
		return false;
	AUTO_FREE char *escaped = text_replace(plugin, ",", ",,");
	snprintf(setup->qemu, sizeof setup->qemu, "%s", qemu);
	snprintf(setup->plugin, sizeof setup->plugin, "file=%s,journal=/proc/%d/fd/%d", escaped,
		 getpid(), simulation->journal_fd);
	setup->machine = architecture->machine;
	setup->caches = simulation->options->caches;
	memcpy(setup->levels, simulation->options->levels, sizeof setup->levels);
	return choose_sysroot(simulation, architecture, setup, error);
}

static bool run(struct simulation *simulation, struct error *error)
{
	const struct architecture *architecture = architectures;
	while (architecture->machine != simulation->guest.machine)
		if (++architecture == architectures + LENGTH(architectures)) {
			error->status = EXIT_NOT_EXECUTABLE;
			return fail(error, "%s is not a Linux program for x86-64, arm64 or riscv64",
				    simulation->path);
		}
	struct journal *journal = simulation->journal;
	journal->setup = journal_store(journal, NULL, sizeof(struct guest_setup));
	struct guest_setup *setup = journal_at(journal, journal->setup);
	if (!set_up(simulation, architecture, setup, error))
		return false;
	journal->events = setup->caches ? MACHINE_EVENTS : 1;

	char *const *command = simulation->trial->command;
	size_t count = 0;
	while (command[count])
		count++;
	AUTO_FREE const char **words = xcalloc(count + GUEST_MORE_WORDS, sizeof *words);
	guest_command(&simulation->guest, setup, simulation->path, command, words);
	if (!simulation_launch(simulation, (char **)words, error))
		return false;
	if (!setup->loaded)
		return fail(
			error,
			"%s did not load our plugin; it takes a qemu-user from 7.2 to 11.0 that is "
			"linked dynamically and built with --enable-plugins, such as Debian 12's; give "
			"its path with --simulator, or use `perfroi sim callgrind`",
			setup->qemu);
	if (!setup->started)
		return fail(error, "%s could not start %s", setup->qemu, simulation->path);

	struct result *result = simulation->result;
	properties_set(&result->settings, "architecture", "%s", architecture->name);
	if (getenv("QEMU_CPU"))
		properties_set(&result->settings, "qemu_cpu", "%s", getenv("QEMU_CPU"));
	for (enum machine_event event = 0; event < journal->events; event++)
		machine_add_event(result, event, "perfroi's QEMU plugin");
	return journal_to_result(journal, result, error);
}

const struct simulator qemu_simulator = { "qemu", run, .full_model = true };
