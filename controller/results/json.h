/* The result file: docs/result.schema.json describes it. */
#pragma once

#include "results/model.h"

bool result_write(const struct result *result, FILE *out, struct error *error);
/* These fill an empty result, which is to be finished even if they fail. `-` is standard input. */
bool result_read(struct result *result, const char *path, struct error *error);
/* The same, but an output may replace the file. */
bool result_load(struct result *result, const char *path, struct error *error);
bool result_parse(struct result *result, const char *text, size_t size, struct error *error);
/* The text as a JSON string, with its quotes: a new string. */
char *json_quoted(const char *text);
