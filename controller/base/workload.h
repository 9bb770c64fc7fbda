/* Finds perfroi-workload, which is installed beside perfroi. */
#pragma once

#include "base/error.h"

/* A new string, or NULL with the error filled. */
char *workload_path(struct error *error);
