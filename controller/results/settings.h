/* The recorded settings that decide whether two results measured the same thing. */
#pragma once

#include "results/model.h"

/* The value of a setting on which merged results disagree. */
#define MIXED_SETTING "mixed"

/* The settings that choose what is counted, ending with a null pointer. */
extern const char *const filter_settings[];

/* Records lists of globs, if there are any, so that their order and grouping make no difference. */
void settings_set_globs(struct properties *settings, const char *name, const struct strings *lists);
/* A new string such as "only=solve skip=1", which is empty if nothing was filtered. */
[[nodiscard]] char *settings_format_filters(const struct properties *settings);

/* The sorted build ids of the measured programs, separated by commas; a null pointer if unknown. */
const char *settings_get_builds(const struct properties *settings);
/* Adds a list of build ids, which may be a null pointer. */
void settings_add_builds(struct properties *settings, const char *builds);
/* Whether each list has a build that the other lacks. Either may be a null pointer. */
bool builds_differ(const char *a, const char *b);

/* Keeps the settings on which both agree, and makes the others MIXED_SETTING. */
void settings_merge(struct properties *into, const struct properties *from);
