#include "analysis/correlation_options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "results/formula.h"

static bool is_formula(const char *text)
{
	CLEANUP(formula_destroy_at)
	struct formula *formula = formula_create(text, &(struct error){ 0 });
	return formula;
}

/* An event such as cpu/event=0x11/ has an `=` of its own, between slashes or quotes. */
bool correlation_add_mapping(struct correlation_options *options, const char *text,
			     struct error *error)
{
	for (const char *at = text; (at = strchr(at, '=')); at++) {
		AUTO_FREE char *a = xstrndup(text, at - text), *b = xstrdup(at + 1);
		size_t slashes = 0;
		for (const char *c = text; c < at; c++)
			slashes += *c == '/';
		bool within = slashes % 2 && strchr(at, '/') && strchr(at + 1, '=');
		if (within || !is_formula(a))
			continue;
		*APPEND(options->mappings) =
			(struct mapping){ { xstrdup(text_trim(a)), xstrdup(text_trim(b)) } };
		return true;
	}
	return fail(error,
		    "--map takes an event or formula of A, '=', and one of B, as in "
		    "'r0008=instructions', not '%s'",
		    text);
}

bool correlation_add_limit(struct correlation_options *options, const char *text, bool of_mean,
			   struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *equals = strrchr(copy, '='), *number = equals ? equals + 1 : copy, *end;
	double percent = strtod(number, &end);
	bool is_number = end > number && percent >= 0 && isfinite(percent);
	end = text_trim(end);
	if (!is_number || (*end && strcmp(end, "%") != 0))
		return fail(error, "a limit is in percent, as in '5%%' or 'cycles=2.5%%', not '%s'",
			    text);
	if (equals)
		*equals = 0;
	*APPEND(options->limits) =
		(struct limit){ equals ? xstrdup(text_trim(copy)) : NULL, percent / 100, of_mean };
	return true;
}

void correlation_options_finish(struct correlation_options *options)
{
	EACH(mapping, options->mappings)
		free(mapping->text[SIDE_A]), free(mapping->text[SIDE_B]);
	EACH(limit, options->limits)
		free(limit->measure);
	free(options->mappings.items);
	free(options->limits.items);
	strings_finish(&options->only);
}

/* A limit that names its measure also needs a number for it in every region. */
static void check(const struct measure *measure, const struct limit *limit,
		  struct strings *breaches)
{
	const struct pair *worst = measure->pairs.items;
	double found = !limit->of_mean	      ? worst->error
		       : isnan(measure->mape) ? INFINITY
					      : measure->mape;
	/* The slack lets 105 against 100 meet a limit of 5%. */
	if (fabs(found) > limit->most * (1 + 1e-12))
		strings_take(breaches, xasprintf("%s is off by %.6g%% %s%s, over the limit of %g%%",
						 measure->name, 100 * found,
						 limit->of_mean ? "on average" : "in ",
						 limit->of_mean ? "" : worst->match->label,
						 100 * limit->most));
	else if (limit->measure && measure->missing)
		strings_take(breaches, xasprintf("%s has no number in %zu of the regions",
						 measure->name, measure->missing));
}

bool correlation_check(const struct correlation *correlation,
		       const struct correlation_options *options, struct strings *breaches,
		       struct error *error)
{
	EACH(limit, options->limits) {
		bool found = false;
		EACH(measure, correlation->measures)
			if (!limit->measure || measure_is_called(measure, limit->measure)) {
				check(measure, limit, breaches);
				found = true;
			}
		if (!found)
			return fail(error, "there is a limit on '%s', which was not compared",
				    limit->measure);
	}
	constexpr size_t MAX_GAP_COUNT = 20;
	for (size_t i = 0; options->limits.count && i < MIN(correlation->gaps.count, MAX_GAP_COUNT);
	     i++)
		strings_take(breaches,
			     xasprintf("no limit can be met: %s", correlation->gaps.items[i]));
	return true;
}
