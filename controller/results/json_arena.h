/* Memory for jansson's values that is taken in a few instructions and given back all at once. */
#pragma once

#include <obstack.h>

void arena_init(struct obstack *arena);
/* This thread's new values go into `arena`, or with NULL to malloc(). Gives the one before.
 * A value may be changed or released only while the place where it was made is in use. */
struct obstack *arena_use(struct obstack *arena);
/* arena_release() drops every value that was made after the mark. */
void *arena_mark(struct obstack *arena);
void arena_release(struct obstack *arena, void *mark);
void arena_finish(struct obstack *arena);
