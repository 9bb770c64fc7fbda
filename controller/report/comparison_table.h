/* A comparison as text, Markdown, LaTeX or CSV. */
#pragma once

#include "analysis/comparison.h"
#include "report/grid.h"

void comparison_print(const struct comparison *comparison, const struct style *style, FILE *out);
/* The settings that differ, why figures are missing and the notes; `with_remarks` adds each row's.
 */
void comparison_print_qualifiers(const struct comparison *comparison, bool with_remarks,
				 const struct style *style, FILE *out);
void comparison_print_csv(const struct comparison *comparison, FILE *out);

/* NULL unless it is gated. */
const char *verdict_word(const struct change *change);
/* What the verdict means, in a sentence without its full stop. */
const char *verdict_text(enum verdict verdict);
