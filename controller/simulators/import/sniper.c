/* Sniper's sim.out: a column for each core. A statistic is "Core N/HEADING/ROW". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simulators/import/importer.h"

#define LAST_LEVEL(event, row)                                                                     \
	{ event, &cores, "/NUCA cache/" row "|/Cache L4/" row "|/Cache L3/" row "|/Cache L2/" row }

static const struct component cores = { "^Core [0-9]+$", "/Instructions" };

static const struct rule rules[] = {
	{ "instructions", &cores, "/Instructions" },
	{ "cycles", &cores, "/Cycles" },
	{ "branches", &cores,
	  "/Branch predictor stats/num correct+/Branch predictor stats/num incorrect" },
	{ "branch-misses", &cores, "/Branch predictor stats/num incorrect" },
	{ "L1-dcache-loads", &cores, "/Cache L1-D/num cache accesses", true },
	{ "L1-dcache-load-misses", &cores, "/Cache L1-D/num cache misses", true },
	{ "L1-icache-loads", &cores, "/Cache L1-I/num cache accesses" },
	{ "L1-icache-load-misses", &cores, "/Cache L1-I/num cache misses" },
	LAST_LEVEL("cache-references", "num cache accesses"),
	LAST_LEVEL("cache-misses", "num cache misses"),
	{ "dTLB-loads", &cores, "/D-TLB/num accesses", true },
	{ "dTLB-load-misses", &cores, "/D-TLB/num misses", true },
	{ "iTLB-loads", &cores, "/I-TLB/num accesses" },
	{ "iTLB-load-misses", &cores, "/I-TLB/num misses" },
	{ 0 },
};

struct table {
	struct strings cores;
	char *heading;
	statistic longest, time, idle;
	size_t width; /* of the last row; values are aligned to the right */
	bool complete;
};

static void table_finish(struct table *table)
{
	strings_finish(&table->cores);
	free(table->heading);
}

static bool recognise(const char *line)
{
	line += strspn(line, " \t");
	return *line == '|' && text_starts_with(line + strspn(line, "| \t"), "Core 0");
}

static void read_row(struct table *table, const struct strings *cells, struct dumps *dumps)
{
	const char *row = cells->items[0];
	AUTO_FREE char *name =
		table->heading ? xasprintf("%s/%s", table->heading, row) : xstrdup(row);
	for (size_t core = 0; core < table->cores.count; core++) {
		char *cell = cells->items[core + 1];
		*strchrnul(cell, '%') = 0;
		dumps_set_in(dumps, table->cores.items[core], name, cell);
		if (text_starts_with(name, "Time")) {
			table->longest = fmaxl(table->longest, statistic_of(cell));
			table->time += statistic_of(cell);
		} else if (!strcmp(name, "Idle time (ns)")) {
			table->idle += statistic_of(cell);
		}
	}
}

static bool read_dumps(struct lines *lines, struct dumps *dumps, struct result *result,
		       struct error *error)
{
	CLEANUP(table_finish) struct table table = { .longest = NAN };
	strings_split(&table.cores, lines_next(lines), "|");
	for (char *line; (line = lines_next(lines));) {
		if (!strchr(line, '|'))
			continue;
		if (recognise(line))
			return lines_fail(lines, error, "a second table begins; import each alone");
		CLEANUP(strings_finish) struct strings cells = { 0 };
		strings_split(&cells, line, "|");
		if (cells.count == 1) {
			free(TAKE(table.heading, xstrdup(cells.items[0])));
			table.complete |= text_starts_with(table.heading, "DRAM");
		} else if (lines->cut && lines->length < table.width) {
			table.complete = false;
		} else if (cells.count == table.cores.count + 1) {
			read_row(&table, &cells, dumps);
			table.width = lines->length;
		} else if (cells.count) {
			return lines_fail(lines, error, "this row has %zu values for %zu cores%s",
					  cells.count - 1, table.cores.count,
					  lines->cut ? ": the file is truncated here" : "");
		}
	}
	/* Without the rows up to DRAM's, an inner cache would pass for the last. */
	if (!table.complete) {
		lines->truncated = xasprintf("under '%s', before the table is complete",
					     table.heading ? table.heading : "Core 0");
		return true;
	}
	dumps_close(dumps)->time = table.longest;
	dumps->user_only = true;
	if (table.idle > table.time / 100)
		result_note(result, "idle-cycles", "cycles", 1,
			    "Sniper's cycles include idle time, which is %.0Lf%% of them here; "
			    "hardware does not count it",
			    100 * table.idle / table.time);
	return true;
}

const struct importer sniper_importer = {
	.name = "sniper",
	.file = "sim.out",
	.dialect = "sniper",
	.recognise = recognise,
	.read_dumps = read_dumps,
	.rules = rules,
	.cores = &cores,
	.time = "Time (ns)",
};
