#include "events/vendor_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/textfile.h"
#include "events/cpu.h"
#include "events/paths.h"

/* The kernel's mapfile.csv has the first four; Intel's has them all. */
enum { MAP_ID, MAP_VERSION, MAP_PATH, MAP_TYPE, MAP_CORE_TYPE, MAP_MODEL, MAP_ROLE, MAP_COLUMNS };

#define MIDR_VARIANT_AND_REVISION 0xf0000fULL

static void add_file(struct vendor_files *files, const char *path, const char *core)
{
	EACH(file, *files)
		if (!strcmp(file->path, path) && !strcmp(file->core, core))
			return;
	*APPEND(*files) = (struct vendor_file){ xstrdup(path), xstrdup(core) };
}

/* A file, or the JSON files of a folder. */
static bool add_path(struct vendor_files *files, const char *path, const char *core,
		     struct error *error)
{
	struct stat status;
	CLEANUP(strings_finish) struct strings paths = { 0 };
	if (stat(path, &status))
		return fail(error, "cannot read %s: %m", path);
	if (!S_ISDIR(status.st_mode)) {
		add_file(files, path, core);
		return true;
	}
	paths_matching(&paths, path, "*.[jJ][sS][oO][nN]");
	EACH(file, paths)
		if (!strcasestr(basename(*file), "metric"))
			add_file(files, *file, core);
	return paths.count || fail(error, "%s has neither mapfile.csv nor JSON files", path);
}

/* A row may leave out an x86 CPU's stepping, and leaves out an Arm CPU's variant and revision. */
static bool row_matches(const char *id, const char *expression)
{
	const char *stepping = strrchr(id, '-');
	AUTO_FREE char *model =
		stepping ? xstrndup(id, stepping - id)
			 : xasprintf("0x%016llx",
				     strtoull(id, NULL, 16) & ~MIDR_VARIANT_AND_REVISION);
	return cpu_id_matches(id, expression) || cpu_id_matches(model, expression);
}

static const char *core_of_role(const char *role, const char *otherwise)
{
	static const char *const roles[][2] = { { "Core", "cpu_core" },
						{ "Atom", "cpu_atom" },
						{ "LowPower_Atom", "cpu_lowpower" } };
	for (size_t i = 0; i < LENGTH(roles); i++)
		if (!strcasecmp(role, roles[i][0]))
			return roles[i][1];
	return otherwise;
}

/* The kernel's rows name folders, and the first that matches is meant; Intel's name files. */
static bool add_mapped(struct vendor_files *files, const char *map, const struct pmu *core,
		       struct error *error)
{
	AUTO_FREE char *text = textfile_read(map, error), *id = cpu_id(core);
	AUTO_FREE char *folder = xstrndup(map, basename(map) - map);
	CLEANUP(strings_finish) struct strings rows = { 0 };
	if (!text)
		return false;
	strings_split(&rows, text, "\r\n");
	EACH(row, rows) {
		const char *cells[MAP_COLUMNS];
		char *rest = *row;
		for (size_t i = 0; i < MAP_COLUMNS; i++)
			cells[i] = rest ? text_trim(strsep(&rest, ",")) : "";
		if (!strcasestr(cells[MAP_TYPE], "core") || !row_matches(id, cells[MAP_ID]))
			continue;
		AUTO_FREE char *path = xasprintf("%s%s", folder, cells[MAP_PATH]);
		if (!add_path(files, path, core_of_role(cells[MAP_ROLE], core ? core->name : "cpu"),
			      error))
			return false;
		if (!strcasestr(cells[MAP_PATH], ".json"))
			break;
	}
	return true;
}

static bool add_place(struct vendor_files *files, const char *place, struct error *error)
{
	CLEANUP(strings_finish) struct strings maps = { 0 };
	paths_matching(&maps, place, "{,x86/,arm64/,riscv/}mapfile.csv");
	if (!maps.count)
		return add_path(files, place, "cpu", error);
	struct pmus cores = pmu_cores();
	size_t before = files->count;
	EACH(map, maps) {
		if (!cores.count && !add_mapped(files, *map, NULL, error))
			return false;
		EACH(core, cores)
			if (!add_mapped(files, *map, core, error))
				return false;
	}
	AUTO_FREE char *id = cpu_id(NULL);
	return files->count > before ||
	       fail(error, "no row of %s is for this CPU, %s; name its folder or file instead",
		    maps.items[0], id);
}

bool vendor_files_find(struct vendor_files *files, struct error *error)
{
	CLEANUP(strings_finish) struct strings places = { 0 };
	strings_split(&places, getenv("PERFROI_EVENT_PATH") ?: "", ":");
	EACH(place, places)
		if (!add_place(files, *place, error))
			return fail(error, "PERFROI_EVENT_PATH: %s", error->message);
	return true;
}

void vendor_files_finish(struct vendor_files *files)
{
	EACH(file, *files) {
		free(file->path);
		free(file->core);
	}
	free(files->items);
	*files = (struct vendor_files){ 0 };
}
