/* The text files of data/ and report/web/, which the build puts into the program. */
#pragma once

struct embedded {
	const char *name, *text; /* the name has no folder */
};

extern const struct embedded embedded_files[]; /* ends with a NULL name */

/* NULL if there is no such file; letter case does not matter. */
const char *embedded_text(const char *name);
