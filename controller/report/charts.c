#include "report/charts.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "report/chart_data.h"

enum { OPTION_PLOT = 0x700, OPTION_EVENT, OPTION_REGION, OPTION_PARAMETER, OPTION_STATISTIC };

static const struct argp_option choice_options[] = {
	{ "plot", OPTION_PLOT, "KIND", 0,
	  "What --format svg draws of a result: sweep, hot-spots, spread, distribution, sample-latency or regions (default: the first that applies)" },
	{ "plot-event", OPTION_EVENT, "NAME", 0, "The event or metric to draw" },
	{ "plot-region", OPTION_REGION, "PATH", 0, "The region to draw, such as solve/row" },
	{ "plot-parameter", OPTION_PARAMETER, "NAME", 0, "The parameter that a sweep runs along" },
	{ "plot-statistic", OPTION_STATISTIC, "NAME", 0,
	  "What a sweep shows of each point's calls: mean, median or min" },
	{ 0 },
};

static error_t parse_choice(int key, char *argument, struct argp_state *state)
{
	if (key < OPTION_PLOT || key > OPTION_STATISTIC)
		return ARGP_ERR_UNKNOWN;
	struct chart_choice *choice = state->input;
	const char **fields[] = { &choice->plot, &choice->event, &choice->region,
				  &choice->parameter, &choice->statistic };
	*fields[key - OPTION_PLOT] = argument;
	return 0;
}

const struct argp chart_options = { .options = choice_options, .parser = parse_choice };

struct drawing {
	chart_describer *describe;
	const void *subject;
	const struct chart_choice *choice;
};

static void write_report(const struct drawing *drawing, FILE *out)
{
	struct chart_data data = { .out = out };
	data_open(&data, NULL, '{');
	data_text(&data, "version", PERFROI_VERSION);
	data_open(&data, "choice", '{');
	data_text(&data, "plot", drawing->choice->plot);
	data_text(&data, "event", drawing->choice->event);
	data_text(&data, "region", drawing->choice->region);
	data_text(&data, "parameter", drawing->choice->parameter);
	data_text(&data, "statistic", drawing->choice->statistic);
	data_close(&data, '}');
	drawing->describe(&data, drawing->subject);
	data_close(&data, '}');
}

static void write_library(FILE *out)
{
	static const char *const files[] = { "vega.js",	   "text.js",	 "library.js", "axes.js",
					     "figures.js", "regions.js", "plots.js" };
	for (size_t i = 0; i < LENGTH(files); i++)
		fputs(embedded_text(files[i]), out);
}

/* Writes the page up to its next gap, and gives what follows the gap. */
static const char *write_to_gap(const char *page, FILE *out)
{
	static const char gap[] = "/* insert */";
	const char *at = strstr(page, gap);
	fwrite(page, 1, (size_t)(at - page), out);
	return at + strlen(gap);
}

static void write_page(const struct drawing *drawing, FILE *out)
{
	static const char *const scripts[] = { "elements.js", "tables.js", "result.js", "pairs.js",
					       "page.js" };
	const char *page = write_to_gap(embedded_text("page.html"), out);
	fputs(embedded_text("page.css"), out);
	page = write_to_gap(page, out);
	write_report(drawing, out);
	page = write_to_gap(page, out);
	write_library(out);
	page = write_to_gap(page, out);
	for (size_t i = 0; i < LENGTH(scripts); i++)
		fputs(embedded_text(scripts[i]), out);
	fputs(page, out);
}

/* Node's descriptors, by their numbers. They are files in memory, so neither side waits on a pipe.
 */
enum { NODE_SCRIPT, NODE_SVG, NODE_MESSAGE, NODE_REPORT, NODE_FILES };

struct node {
	FILE *files[NODE_FILES];
};

static void node_finish(struct node *node)
{
	for (int i = 0; i < NODE_FILES; i++)
		fclose_at(&node->files[i]);
}

static bool node_run(const struct node *node, int *status, struct error *error)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < NODE_FILES; i++) {
		rewind(node->files[i]);
		posix_spawn_file_actions_adddup2(&actions, fileno(node->files[i]), i);
	}
	pid_t pid;
	int refusal = posix_spawnp(&pid, "node", &actions, NULL, (char *[]){ "node", "-", NULL },
				   environ);
	posix_spawn_file_actions_destroy(&actions);
	if (refusal)
		return fail(
			error,
			"cannot run node, which draws SVG: %s. Install Node.js 26 or later, or use --format html, whose plots can each be saved as SVG",
			strerror(refusal));
	return waitpid(pid, status, 0) == pid || fail(error, "cannot wait for node: %m");
}

/* A new string; NULL if the file is empty. */
static char *contents(FILE *file)
{
	AUTO_FREE char *text = NULL;
	rewind(file);
	return getdelim(&text, &(size_t){ 0 }, 0, file) > 0 ? TAKE(text, NULL) : NULL;
}

static bool write_svg(const struct drawing *drawing, FILE *out, struct error *error)
{
	CLEANUP(node_finish) struct node node = { 0 };
	for (int i = 0; i < NODE_FILES; i++)
		if (!(node.files[i] = fdopen(memfd_create("chart", MFD_CLOEXEC), "w+")))
			return fail(error, "cannot make a file in memory: %m");
	fputs(embedded_text("node_version.js"), node.files[NODE_SCRIPT]);
	write_library(node.files[NODE_SCRIPT]);
	fputs(embedded_text("svg.js"), node.files[NODE_SCRIPT]);
	write_report(drawing, node.files[NODE_REPORT]);
	if (fflush(node.files[NODE_SCRIPT]) || fflush(node.files[NODE_REPORT]))
		return fail(error, "cannot write a file in memory: %m");

	int status = 0;
	if (!node_run(&node, &status, error))
		return false;
	AUTO_FREE char *svg = contents(node.files[NODE_SVG]);
	AUTO_FREE char *message = contents(node.files[NODE_MESSAGE]);
	if (status == 0 && svg) {
		fputs(svg, out);
		return true;
	}
	/* Given a refusal, svg.js writes its reason where the SVG would go. */
	if (svg)
		return fail(error, "cannot draw: %s", svg);
	return fail(error, "node drew nothing (it must be Node.js 26 or later): %s",
		    message ? message + (strlen(message) > 600 ? strlen(message) - 600 : 0)
			    : "it gave no reason");
}

bool chart_write(chart_describer *describe, const void *subject, enum chart_format format,
		 const struct chart_choice *choice, FILE *out, struct error *error)
{
	struct drawing drawing = { describe, subject, choice };
	if (!embedded_text("vega.js"))
		return fail(
			error,
			"this perfroi was built without charts: install the package libjs-vega, and build it again");
	if (format == CHART_SVG)
		return write_svg(&drawing, out, error);
	write_page(&drawing, out);
	return true;
}
