/* What the commands that talk to a daemon share. */
#pragma once

#include "base/process.h"
#include "daemon/request.h"
#include "results/model.h"

/* Fills an empty list with the targets that any of `wanted` names, by pid or by program, or with
 * all of them if it is empty. Fails if one of the words names none, unless `may_lack`. */
bool client_targets(const char *home, const struct strings *wanted, bool may_lack,
		    struct pids *targets, struct error *error);

/* The whole of a file that came with a reply. */
struct document {
	char *text;
	size_t size;
};

bool document_read(struct document *document, int fd, struct error *error);
void document_finish(struct document *document);

/* Whether two snapshots are of one session, so that one can be taken from the other. */
bool same_session(const struct result *a, const struct result *b);
/* Whether a request failed only because its target has just ended. */
bool target_has_ended(const struct error *error);

/* Asks with REQUEST_ATTACH or REQUEST_FIND, and gives new strings, or false. */
bool client_fifos(const char *home, enum request request, pid_t pid, char **ctl, char **ack,
		  struct error *error);

/* "2", "0.5", "500ms" or "10s", up to a day, as milliseconds. `what` names the option. */
bool seconds_parse(const char *text, const char *what, uint64_t *milliseconds, struct error *error);
