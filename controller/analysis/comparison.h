/* How each region changed from result A to result B, judged by the variation between runs.
 * Nothing here does I/O, and a figure that is not defined is NAN. */
#pragma once

#include "results/model.h"

/* A limit on the change of one event or metric. */
struct gate {
	char *measure;
	double limit; /* a fraction, never negative */
	bool falling; /* it is a fall by more than the limit that fails */
};

struct comparison_options {
	struct strings measures; /* events, metrics or formulas; none gives time and all events */
	/* Chooses regions, and whole runs by an empty path; NULL takes all. */
	bool (*admits)(const void *context, const struct strings *path);
	const void *context;
	bool ignore_failure;   /* any exit code will do */
	const char *statistic; /* NULL is per unit of work, else per call */
	double confidence;     /* for all the intervals together; 0 stands for 0.95 */
	unsigned look_count; /* how often growing results are judged, which share `confidence`; 0 is
				1 */
	bool paired;	     /* the k-th runs of both sides were made side by side */
	ARRAY(struct gate) gates;
};

/* Each is also the exit status. Of several, the least that is not 0 decides. */
enum verdict {
	VERDICT_PASS,
	VERDICT_FAIL,
	VERDICT_UNDECIDED,  /* too few runs */
	VERDICT_MISSING,    /* a region is on one side only */
	VERDICT_NULL,	    /* an event has no number */
	VERDICT_BROKEN,	    /* a run crashed or did not finish */
	VERDICT_INCOMPLETE, /* calls, ranks or runs are missing, or the filters differ */
};

/* One side's value in each run. */
struct runs {
	ARRAY(double) values;
	double mean;
	double rounding; /* the variance that equal values may hide */
	double running;	 /* below 1 where it was multiplexed */
	bool in_order;	 /* there is one value for each run, in the order of the runs */
};

/* One measure in one region. */
struct change {
	char *region;	   /* its path and parameters, for people; unique */
	char *measure;	   /* such as "cycles:u" */
	char *unit;	   /* may be NULL */
	const char *basis; /* "per unit", "per call", "per run", "p99"; "" for a metric */
	struct runs a, b;
	double change;	    /* b / a - 1; infinite where only a is 0 */
	double low, high;   /* its confidence interval; `high` may be infinite */
	bool significant;   /* the interval leaves out 0 */
	const char *reason; /* why there is no change or no interval; else NULL */
	char *remarks;	    /* such as "B: 1 unclosed"; may be empty */
	bool incomplete;    /* a call was cut off, or only one side skipped calls */
	bool exact;	    /* simulated, and each side repeated its count in two or more runs */
	bool gated;
	enum verdict verdict; /* only where it is gated */
	double limit;	      /* of its gate, negative for a fall; else NAN */
};

struct difference {
	char *setting, *a, *b; /* a side that lacks the setting is NULL */
};

struct comparison {
	char *name_a, *name_b; /* the files or commands */
	double confidence;
	unsigned look_count;
	bool simulated;			      /* so one run a side is enough */
	ARRAY(struct change) changes;	      /* region by region, in A's order */
	ARRAY(struct difference) differences; /* in the recorded settings */
	struct strings notes; /* sentences: both sides' own, and what keeps a gate from passing */
	bool gated;
	bool incomplete;      /* a note keeps every row from passing */
	enum verdict verdict; /* VERDICT_PASS where there is no gate */
};

/* Adds MEASURE=PERCENT%. */
bool comparison_add_gate(struct comparison_options *options, const char *text, bool falling,
			 struct error *error);
void comparison_options_finish(struct comparison_options *options);

/* The caller sets the two names. */
bool comparison_init(struct comparison *comparison, const struct result *a, const struct result *b,
		     const struct comparison_options *options, struct error *error);
void comparison_finish(struct comparison *comparison);
