/* The files of PERFROI_EVENT_PATH that describe this machine's events. */
#pragma once

#include "base/text.h"

struct vendor_file {
	char *path;
	char *core; /* the core PMU, as a pattern, of the events that name no unit */
};

struct vendor_files {
	struct vendor_file *items;
	size_t count;
};

bool vendor_files_find(struct vendor_files *files, struct error *error);
void vendor_files_finish(struct vendor_files *files);
