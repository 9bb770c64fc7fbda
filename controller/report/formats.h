/* The formats of a result's report, and the way from a result's file to one of them. */
#pragma once

#include "report/view.h"

/* Whether the path's extension names a report that is neither JSON nor plain text. */
bool report_is_format_extension(const char *path);
/* The name of the format that `--format`, or else the extension of `output`, asks for. */
const char *report_get_format_name(const char *format_option, const char *output);
/* Fills the error for a format that does not exist, and returns false. */
bool report_refuse_format(const char *format_option, const char *output, const char *known_names,
			  struct error *error);

/* Reads the view's input, and writes its report. Refuses any of the `options` given, by their long
 * names, that the format would ignore. */
[[nodiscard]] bool report_write(struct view view, const char *format_option, const char *output,
				const struct strings *options, struct error *error);
