/* Finds files. */
#pragma once

#include "base/text.h"

/* Adds the paths under `folder` that match the glob, which may have {a,b}, in order. */
void paths_matching(struct strings *paths, const char *folder, const char *pattern);
