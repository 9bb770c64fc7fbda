/* What commands ask of the daemon. A request is a hello with a greeting of its own, and a reply
 * is one message of text, with perhaps a descriptor. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum request {
	REQUEST_LIST = 0x100, /* the ids of the targets */
	REQUEST_STOP,	      /* answered once everything is written */
	/* About a process, as the asker numbers them. They give the directory of its FIFOs. */
	REQUEST_ATTACH,
	REQUEST_FIND,
	/* About a target, as the list numbers them. They give a file. */
	REQUEST_SNAPSHOT,
	REQUEST_BASELINE /* where askers keep the last snapshot */
};

#define TARGET_ENDED "the target has ended, and its result is in its file"

struct reply {
	char *text; /* NULL where none came */
	int fd;
};

/* Gives the connection on which the reply will come, or -1. */
int request_send(const char *home, enum request request, pid_t about, struct error *error);
/* Fills an empty reply, and closes the connection. */
bool reply_await(int connection, struct reply *reply, struct error *error);
/* Both of those. */
bool request_make(const char *home, enum request request, pid_t about, struct reply *reply,
		  struct error *error);
void reply_finish(struct reply *reply);

/* The daemon's side, which never waits. `fd` may be -1. */
void reply_grant(int connection, const char *text, int fd);
void reply_refuse(int connection, const char *why);
