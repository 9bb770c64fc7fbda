/* Turns the runs of a comparison into changes, intervals and verdicts. */
#pragma once

#include "analysis/comparison.h"

void comparison_judge(struct comparison *comparison, bool paired);
/* Adds a sentence, and the verdict that follows from it where there is a gate. */
void comparison_note(struct comparison *comparison, enum verdict verdict, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void change_finish(struct change *change);
/* Makes it the gate's verdict, unless one that takes precedence is. */
void comparison_add_verdict(struct comparison *comparison, enum verdict verdict);
