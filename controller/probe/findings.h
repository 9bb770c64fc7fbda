/* What a survey's sweeps say of the memory system. Does no I/O. */
#pragma once

#include "probe/claims.h"
#include "results/model.h"

enum { TLB_LEVELS = 2 };

/* The sweeps of sizes put their lines this far apart, before the line's own size is known. */
enum { PROBE_STRIDE = 64 };

/* A figure counts only if the odd runs and the even runs, each alone, come within a step of it. */
struct estimate {
	double value;	  /* 0 where we cannot tell */
	double low, high; /* what the two halves gave; 0 for a half that gave nothing */
};

/* 0 stands for not measured, here and below. */
struct level {
	struct estimate size;
	double latency;	    /* ns a load */
	double inside;	    /* a size that lies well within it */
	double read, write; /* bytes a ns, at that size */
};

struct findings {
	struct level caches[CACHE_LEVELS], memory;
	struct estimate line, ways;	  /* of the first level */
	struct estimate tlbs[TLB_LEVELS]; /* in pages */
	double fault;			  /* ns */
};

struct findings findings_of(const struct result *result, const struct claims *claims);
