/* Takes the model out of parsed JSON. After the first fault, the rest is read to no effect. */
#pragma once

#include "results/json_fields.h"

struct reader {
	struct result *result;
	json_t *events; /* from a counter's key to its event's index */
	/* From a `command` parameter to its redacted value, and the set of those values. */
	json_t *redacted_commands, *command_labels;
	size_t tallies, most_counters;
	const char *counter; /* the key of the one that is being read */
	const char *region;  /* the name of the one that is being read */
	size_t index;	     /* and its place in the list */
	struct error *error;
	bool failed;
};

enum entry_kind { ENTRY_TOTAL, ENTRY_POINT, ENTRY_REGION };

/* The format, the version and the events, which come before all else. */
void reader_take_head(struct reader *reader, json_t *document);
/* The region that an entry's name, path, scope and parameters stand for; NULL after a fault. */
struct region *reader_add_entry(struct reader *reader, json_t *object, enum entry_kind kind);
void reader_take_part(struct reader *reader, json_t *object, struct region *region);
void reader_take_run(struct reader *reader, json_t *object, struct region *region);
void reader_take_entry(struct reader *reader, json_t *object, struct region *region);
void reader_take_rest(struct reader *reader, json_t *document);
