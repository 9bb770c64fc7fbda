#include "probe/summary.h"

#include <math.h>

#include "report/grid.h"

#define UNKNOWN "cannot tell"

static void add_amount(struct grid *grid, double value, const char *unit, const char *otherwise)
{
	if (value)
		grid_amount(grid, value, unit);
	else
		grid_cell(grid, "%s", otherwise);
}

/* Adds a cell, and a sentence if the figure is missing or far from its claim. */
static void add_estimate(struct grid *grid, struct strings *remarks, const char *what,
			 struct estimate estimate, double claim, const char *unit)
{
	AUTO_FREE char *low = amount_text(estimate.low, unit);
	AUTO_FREE char *high = amount_text(estimate.high, unit);
	add_amount(grid, estimate.value, unit, UNKNOWN);
	if (!estimate.value && estimate.low)
		strings_take(remarks, xasprintf("%s: half of the runs gave %s, and half %s.", what,
						low, high));
	else if (!estimate.value && estimate.high)
		strings_take(remarks,
			     xasprintf("%s: only half of the runs gave one: %s.", what, high));
	else if (!estimate.value)
		strings_take(remarks, xasprintf("%s: the sweep shows no clear step.", what));
	else if (claim && estimate.value * 1.5 < claim)
		strings_take(remarks,
			     xasprintf("%s: less than sysfs claims, as where other work or "
				       "another virtual machine shares it.",
				       what));
}

static void add_speeds(struct grid *grid, const struct level *level)
{
	add_amount(grid, level->latency, "ns", UNKNOWN);
	add_amount(grid, level->read, "GB/s", UNKNOWN);
	add_amount(grid, level->write, "GB/s", UNKNOWN);
}

static void add_columns(struct grid *grid, const char *titles)
{
	CLEANUP(strings_finish) struct strings each = { 0 };
	strings_split(&each, titles, ",");
	EACH(title, each)
		grid_column(grid, *title, title != each.items);
}

static void print_levels(const struct findings *findings, const struct claims *claims,
			 struct strings *remarks, FILE *out)
{
	CLEANUP(grid_finish) struct grid grid = { 0 };
	add_columns(&grid, "level,size,sysfs,latency,read,write");
	for (int i = 0; i < CACHE_LEVELS; i++) {
		if (i && !findings->caches[i].latency && !claims->sizes[i])
			continue;
		AUTO_FREE char *what = xasprintf("L%d size", i + 1);
		grid_cell(&grid, "L%d", i + 1);
		add_estimate(&grid, remarks, what, findings->caches[i].size,
			     (double)claims->sizes[i], "bytes");
		add_amount(&grid, (double)claims->sizes[i], "bytes", "-");
		add_speeds(&grid, &findings->caches[i]);
	}
	grid_cell(&grid, "memory");
	grid_cell(&grid, "-");
	grid_cell(&grid, "-");
	add_speeds(&grid, &findings->memory);
	if (!findings->memory.latency)
		strings_add(remarks, "Memory: the sweep must reach twice the largest cache; see "
				     "--max-size.");
	grid_print_text(&grid, out);
}

static void print_details(const struct findings *findings, const struct claims *claims,
			  struct strings *remarks, FILE *out)
{
	CLEANUP(grid_finish) struct grid grid = { 0 };
	add_columns(&grid, "property,measured,sysfs");
	grid_cell(&grid, "line size");
	add_estimate(&grid, remarks, "Line size", findings->line, 0, "bytes");
	add_amount(&grid, (double)claims->line, "bytes", "-");
	grid_cell(&grid, "L1 ways");
	add_estimate(&grid, remarks, "L1 ways", findings->ways, (double)claims->ways, NULL);
	add_amount(&grid, (double)claims->ways, NULL, "-");
	for (int i = 0; i < TLB_LEVELS; i++) {
		AUTO_FREE char *what = xasprintf("L%d TLB reach", i + 1);
		struct estimate pages = findings->tlbs[i];
		double page = (double)claims->page;
		grid_cell(&grid, "%s", what);
		add_estimate(&grid, remarks, what,
			     (struct estimate){ pages.value * page, pages.low * page,
						pages.high * page },
			     0, "bytes");
		grid_cell(&grid, "-");
		if (pages.value) {
			grid_cell(&grid, "  in small pages");
			grid_amount(&grid, pages.value, NULL);
			grid_cell(&grid, "-");
		}
	}
	grid_cell(&grid, "page fault");
	add_amount(&grid, findings->fault, "ns", UNKNOWN);
	grid_cell(&grid, "-");
	grid_print_text(&grid, out);
}

void summary_print(const struct findings *findings, const struct claims *claims, FILE *out)
{
	CLEANUP(strings_finish) struct strings remarks = { 0 };
	print_levels(findings, claims, &remarks, out);
	fputc('\n', out);
	print_details(findings, claims, &remarks, out);
	if (remarks.count)
		fputc('\n', out);
	EACH(remark, remarks)
		paragraph_print_text(*remark, out);
}

static void record(struct properties *settings, const char *prefix, const char *name, double value)
{
	AUTO_FREE char *key = xasprintf("%s_%s", prefix, name);
	if (value)
		properties_set(settings, key, "%.15g", rint(value * 1000) / 1000);
}

static void record_level(struct properties *settings, const char *prefix, const struct level *level)
{
	record(settings, prefix, "size", level->size.value);
	record(settings, prefix, "latency_ns", level->latency);
	record(settings, prefix, "read_gbs", level->read);
	record(settings, prefix, "write_gbs", level->write);
}

void summary_record(const struct findings *findings, const struct claims *claims,
		    struct properties *settings)
{
	for (int i = 0; i < CACHE_LEVELS; i++) {
		AUTO_FREE char *found = xasprintf("probe_l%d", i + 1);
		AUTO_FREE char *claimed = xasprintf("sysfs_l%d", i + 1);
		record_level(settings, found, &findings->caches[i]);
		record(settings, claimed, "size", (double)claims->sizes[i]);
		if (i < TLB_LEVELS)
			record(settings, found, "tlb_pages", findings->tlbs[i].value);
	}
	record_level(settings, "probe_memory", &findings->memory);
	record(settings, "probe", "line_size", findings->line.value);
	record(settings, "sysfs", "line_size", (double)claims->line);
	record(settings, "probe", "l1_ways", findings->ways.value);
	record(settings, "sysfs", "l1_ways", (double)claims->ways);
	record(settings, "probe", "page_fault_ns", findings->fault);
}
