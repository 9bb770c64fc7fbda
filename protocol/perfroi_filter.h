/* Which regions count: lists of globs, matched the same way in the target and the controller.
 * fnmatch() will not do, since a mark may run in a signal handler or with no libc at all. */
#ifndef PERFROI_FILTER_H
#define PERFROI_FILTER_H

#include <stddef.h>

#define PERFROI_ONLY_VARIABLE "PERFROI_ONLY"
#define PERFROI_EXCLUDE_VARIABLE "PERFROI_EXCLUDE"
#define PERFROI_SKIP_VARIABLE "PERFROI_SKIP"

/* Gives what follows the glob's first element if that matches `c`, or else NULL. */
static inline const char *perfroi_glob_step(const char *glob, unsigned char c)
{
	if (!*glob || *glob == ',')
		return NULL;
	if (*glob == '[') {
		int negated = glob[1] == '!' || glob[1] == '^', found = 0;
		const char *first = glob + 1 + negated, *at = first;
		for (; *at && *at != ',' && (*at != ']' || at == first); at++) {
			unsigned char least = (unsigned char)*at;
			if (at[1] == '-' && at[2] && at[2] != ']' && at[2] != ',')
				at += 2;
			found |= least <= c && c <= (unsigned char)*at;
		}
		if (*at == ']')
			return found != negated ? at + 1 : NULL;
	}
	if (*glob == '?')
		return glob + 1;
	glob += *glob == '\\' && glob[1];
	return (unsigned char)*glob == c ? glob + 1 : NULL;
}

/* The glob ends at a NUL or a comma. */
static inline int perfroi_glob_matches(const char *glob, const char *name, size_t length)
{
	const char *star = NULL, *next;
	size_t at = 0, star_at = 0;
	while (at < length || (*glob && *glob != ',')) {
		if (*glob == '*')
			star = ++glob, star_at = at;
		else if (at < length && (next = perfroi_glob_step(glob, (unsigned char)name[at])))
			glob = next, at++;
		else if (star && star_at < length)
			glob = star, at = ++star_at;
		else
			return 0;
	}
	return 1;
}

/* Commas part the globs of a list, and spaces after them are ignored; `\,` is a comma. */
static inline int perfroi_globs_match(const char *list, const char *name, size_t length)
{
	while (list && *list) {
		if (perfroi_glob_matches(list, name, length))
			return 1;
		while (*list && *list != ',')
			list += 1 + (*list == '\\' && list[1]);
		while (*list == ',' || *list == ' ')
			list++;
	}
	return 0;
}

/* Either list may be NULL or empty. */
static inline int perfroi_filter_admits(const char *only, const char *exclude, const char *name,
					size_t length)
{
	return (!only || !*only || perfroi_globs_match(only, name, length)) &&
	       !perfroi_globs_match(exclude, name, length);
}

#endif
