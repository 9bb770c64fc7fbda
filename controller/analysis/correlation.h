/* Two sets of results lined up region by region and event by event. A is the reference: an error
 * is (B - A) / A. Nothing here does I/O, and a figure that is not defined is NAN. */
#pragma once

#include "results/model.h"

enum side { SIDE_A, SIDE_B, SIDES };

/* The results of one side: a single file, or those of a directory. */
struct benchmark {
	char *name; /* empty where both sides are single files */
	struct result result;
	struct result net; /* a copy less the marks' own cost; all zeroes for no allowance */
};
struct suite {
	char *name; /* the file or directory, as typed */
	ARRAY(struct benchmark) benchmarks;
	bool is_directory;
};

/* An event or formula of A that the user says is the same as one of B. */
struct mapping {
	char *text[SIDES];
};

struct limit {
	char *measure; /* NULL for each of them */
	double most;   /* a fraction */
	bool of_mean;
};

struct correlation_options {
	ARRAY(struct mapping) mappings;
	ARRAY(struct limit) limits;
	struct strings only; /* the measures to keep; none keeps all */
	bool per_call;	     /* compare one call, and not one run */
};

/* A region that both sides have. */
struct match {
	char *label; /* benchmark, path and parameters, for people; unique */
	char *benchmark;
	struct strings path;
	struct properties params;
	double calls[SIDES]; /* in one run */
	double worst;	     /* the largest absolute error of its measures */
};

/* One measure in one region. Values are those of one run, less the allowance for the marks. */
struct pair {
	const struct match *match;
	double value[SIDES], allowance[SIDES];
	double running[SIDES]; /* below 1 where the value was multiplexed */
	double ratio;	       /* B / A; 1 where both are 0, and infinite where only A is */
	double error;	       /* (B - A) / |A| */
};

/* An event, a mapped pair or a derived metric. */
struct measure {
	char *name, *unit;  /* `unit` may be NULL */
	char *label[SIDES]; /* what each side calls it, such as "cycles:u" */
	bool derived;
	bool judged;		  /* the sides count the same modes, so the error is fair */
	size_t missing;		  /* matches in which a side has no number */
	ARRAY(struct pair) pairs; /* worst first; both values are always numbers */
	double mape;		  /* the mean of the finite absolute errors, as a fraction */
	double pearson, spearman; /* across regions */
};

/* What could not be compared. */
struct leftover {
	const char *kind; /* "benchmark", "region" or "event" */
	enum side side;	  /* the side that has it */
	char *name;
};

struct correlation {
	char *name[SIDES], *source[SIDES]; /* "hw.json", "perf_event" */
	ARRAY(struct match *) matches;	   /* worst first */
	ARRAY(struct measure) measures;
	ARRAY(struct leftover) leftovers;
	ARRAY(struct note) notes;
	struct strings gaps; /* sentences: why no limit can be met */
};

/* Fails where a mapping is wrong, or where the sides have nothing in common. */
bool correlation_init(struct correlation *correlation, const struct suite suites[SIDES],
		      const struct correlation_options *options, struct error *error);
void correlation_finish(struct correlation *correlation);

/* Whether a user who types this means the measure. */
bool measure_is_called(const struct measure *measure, const char *name);

/* As JSON. */
void correlation_write(const struct correlation *correlation, FILE *out);
