/* What qualifies a result's figures, judged and worded once for every format. */
#pragma once

#include "results/model.h"

/* A new string: the label, and whether it counts a whole socket. */
char *quantity_title(const struct quantity *quantity);
/* A new string such as "exit status 3", or NULL if the target ended well. */
char *outcome_text(const struct result *result);
/* The share of a quantity, in one of the region's tallies, that is the marks' own cost; 0 where it
 * is too small to mention. In a net result, the share of time that was taken off. */
double marks_share(const struct result *result, const struct region *region,
		   const struct tally *tally, size_t index);
/* A new string such as "1 unclosed, marks 20%", which is empty if there is nothing to remark on.
 * Without `with_marks`, it leaves out the marks' cost. */
[[nodiscard]] char *tally_format_remarks(const struct result *result, const struct region *region,
					 const struct tally *tally, bool with_marks);
/* A new string: the note's subject, its text and its count. */
[[nodiscard]] char *note_format(const struct note *note);
/* Appends what was done to the figures: the filters, --self and --net. */
void result_list_adjustments(const struct result *result, struct strings *adjustments);
