#include "simulators/import/import.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "simulators/import/naming.h"

static const struct importer *const importers[] = {
	&gem5_importer,	     &sniper_importer,	  &zsim_importer,	&sde_importer,
	&callgrind_importer, &xiangshan_importer, &bare_metal_importer,
};

static char *format_names(void)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	for (size_t i = 0; i < LENGTH(importers); i++)
		strings_add(&names, importers[i]->name);
	return strings_join(&names, ", ");
}

static bool is_chosen(const struct importer *importer, const char *format)
{
	return !format || !strcasecmp(importer->name, format);
}

static bool check_format(const char *format, struct error *error)
{
	for (size_t i = 0; i < LENGTH(importers); i++)
		if (is_chosen(importers[i], format))
			return true;
	AUTO_FREE char *names = format_names();
	return fail(error, "there is no format '%s'; there are: %s", format, names);
}

/* The path itself or, in a directory such as m5out, the simulator's file; NULL if it has none. */
static char *file_at(const char *path, const char *format, struct error *error)
{
	struct stat status;
	if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode))
		return xstrdup(path);
	for (size_t i = 0; i < 2 * LENGTH(importers); i++) {
		const struct importer *importer = importers[i / 2];
		if (!importer->file || !is_chosen(importer, format))
			continue;
		AUTO_FREE char *file =
			xasprintf("%s/%s%s", path, importer->file, i % 2 ? ".gz" : "");
		if (access(file, F_OK) == 0)
			return TAKE(file, NULL);
	}
	fail(error,
	     "%s has no file under a simulator's usual name, such as stats.txt; give the file",
	     path);
	return NULL;
}

/* Passes over titles and console output, up to a line that an importer knows. */
static const struct importer *recognise(struct lines *lines, const char *format,
					struct error *error)
{
	bool binary = false;
	for (char *line; (line = lines_next(lines));) {
		binary |= strlen(line) < lines->length;
		for (size_t i = 0; i < LENGTH(importers); i++)
			if (is_chosen(importers[i], format) && importers[i]->recognise(line)) {
				lines_unread(lines);
				return importers[i];
			}
	}
	AUTO_FREE char *names = format ? xstrdup(format) : format_names();
	if (lines->failed)
		*error = lines->error;
	else if (!lines->number)
		fail(error, "%s is empty; did the simulation end?", lines->path);
	else
		fail(error, "%s ends at line %" PRIu64 " with no statistics of %s%s", lines->path,
		     lines->number, names,
		     binary ? "; it is binary or UTF-16, not UTF-8 text" : "");
	return NULL;
}

/* `whole` dumps or regions, as `unit` says, have been read. */
static bool check_end(const struct lines *lines, size_t whole, const char *unit, bool partial,
		      struct result *result, struct error *error)
{
	if (!lines->truncated && !lines->stream_cut)
		return true;
	AUTO_FREE char *where =
		xasprintf("%s is truncated: it ends at line %" PRIu64 ", %s", lines->path,
			  lines->number, lines->truncated ?: "inside its compressed stream");
	if (!whole)
		return fail(error, "%s", where);
	if (!partial)
		return fail(error, "%s; --partial imports the %zu %s%s before that", where, whole,
			    unit, whole == 1 ? "" : "s");
	result_note(result, "truncated", NULL, 1, "%s", where);
	return true;
}

static bool check_raw(const struct dumps *dumps, const char *path, struct error *error)
{
	EACH(pattern, dumps->patterns)
		if (!pattern->matched)
			return fail(error,
				    "no statistic in %s matches '%s'; give its whole name, or a "
				    "pattern such as '*%s*'",
				    path, pattern->glob, pattern->literal);
	return dumps->raw_count <= MOST_RAW_STATISTICS ||
	       fail(error, "--stat matches more than %d statistics; narrow it",
		    MOST_RAW_STATISTICS);
}

static bool read_dumps(const struct importer *importer, struct lines *lines,
		       const struct import_options *options, struct result *result,
		       struct error *error)
{
	CLEANUP(dumps_finish) struct dumps dumps = { 0 };
	series_want(importer, &dumps);
	EACH(glob, options->statistics)
		dumps_want_raw(&dumps, *glob);
	if (!importer->read_dumps(lines, &dumps, result, error) || lines->failed ||
	    !check_end(lines, dumps.all.count, "whole dump", options->partial, result, error) ||
	    !check_raw(&dumps, lines->path, error))
		return false;
	if (options->skip >= dumps.all.count)
		return fail(error, "--skip %" PRIu64 " leaves none of the %zu dumps of %s",
			    options->skip, dumps.all.count, lines->path);

	CLEANUP(calls_finish) struct calls calls = { 0 };
	calls_init(&calls, importer, &dumps, options->skip, result);
	if (!result->events.count)
		return fail(
			error,
			"%s has no statistics of a core or a cache; --stat imports others by name",
			lines->path);
	if (importer->time)
		properties_set(&result->settings, "time_origin", "%s", importer->time);
	if (options->log)
		return name_by_log(&calls, options->log, options->partial, error);
	if (options->names.count)
		return name_by_list(&calls, &options->names, error);
	name_each_dump(&calls);
	return true;
}

static bool read_regions(const struct importer *importer, struct lines *lines,
			 const struct import_options *options, struct result *result,
			 struct error *error)
{
	if (options->log || options->names.count || options->statistics.count || options->skip)
		return fail(
			error,
			"%s output names its own regions and events: --log, --names, --skip and "
			"--stat do not apply",
			importer->name);
	return importer->read_regions(lines, result, error) &&
	       check_end(lines, result->regions.count, "region", options->partial, result, error);
}

static void record_options(const struct import_options *options, struct properties *settings)
{
	AUTO_FREE char *names = strings_join(&options->names, ",");
	if (options->skip)
		properties_set(settings, "skip_dumps", "%" PRIu64, options->skip);
	if (options->log)
		properties_set(settings, "log", "%s", options->log);
	if (*names)
		properties_set(settings, "names", "%s", names);
	if (options->partial)
		properties_set(settings, "partial", "on");
}

bool import_read(struct result *result, const char *path, const struct import_options *options,
		 struct error *error)
{
	if (!check_format(options->format, error))
		return false;
	AUTO_FREE char *file = file_at(path, options->format, error);
	CLEANUP(lines_finish) struct lines lines = { 0 };
	if (!file || !lines_init(&lines, file, error))
		return false;
	const struct importer *importer = recognise(&lines, options->format, error);
	if (!importer)
		return false;
	result->total.scope = SCOPE_PROCESS;
	bool read = (importer->read_regions ? read_regions : read_dumps)(importer, &lines, options,
									 result, error);
	if (lines.failed)
		*error = lines.error;
	if (!result->source)
		result->source = xstrdup(importer->name);
	properties_set(&result->settings, "imported_from", "%s", lines.path);
	record_options(options, &result->settings);
	return read && !lines.failed;
}
