/* The input is a set's text. A formula must keep its value when its events are respelled. */
#include <math.h>
#include <stdlib.h>

#include "results/definitions.h"
#include "results/formula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *quote(const char *event, void *context)
{
	(void)context;
	return formula_quote(event);
}

static void check(const char *text, const struct result *result)
{
	struct error error;
	CLEANUP(formula_destroy_at) struct formula *formula = formula_create(text, &error);
	if (!formula)
		return;
	AUTO_FREE char *respelled = formula_rewrite(formula, quote, NULL);
	CLEANUP(formula_destroy_at) struct formula *again = formula_create(respelled, &error);
	double before = formula_value(formula, result, &result->total.all);
	double after = again ? formula_value(again, result, &result->total.all) : INFINITY;
	if (before != after && !(isnan(before) && isnan(after)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size < 2000 ? size : 2000);
	CLEANUP(definitions_finish) struct definitions set = { 0 };
	CLEANUP(result_finish) struct result result = { 0 };
	struct error error;
	result_add_event(&result, &(struct quantity){ .name = "a" });
	result.total.all.counters[0] = (struct counter){ .sum = 3 };
	definitions_parse(&set, text, "input", &error);
	EACH(definition, set)
		check(definition->value, &result);
	return 0;
}
