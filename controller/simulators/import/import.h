/* Reads the output of a simulator that ran elsewhere into a result. */
#pragma once

#include "results/model.h"

struct import_options {
	const char *format;	   /* NULL to recognise it */
	const char *log;	   /* holds the target's record of its boundaries, or NULL */
	struct strings names;	   /* or else a path for each dump; "-" is in no region */
	struct strings statistics; /* globs of raw statistics to add */
	uint64_t skip;		   /* dumps at the start that belong to nothing */
	bool partial;		   /* keep the whole dumps of a file that ends too soon */
};

/* `path` is a file, `-`, or a directory that holds a simulator's file under its usual name. */
bool import_read(struct result *result, const char *path, const struct import_options *options,
		 struct error *error);
