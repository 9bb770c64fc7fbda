/* The socket on which threads say hello. */
#pragma once

#include <event2/event.h>

#include "counting/thread.h"

struct server;

struct greeting {
	struct perfroi_hello hello; /* only as far as `version` if that is not ours */
	pid_t pid;		    /* by the kernel's word */
	pid_t tid;		    /* a thread of that process, for a greeting that joins */
	struct task_status status;  /* of that thread */
	int connection, pulse;
};

/* Called for each greeting of our own user. One that joins is refused, unless the handler welcomes
 * it or, having passed the connection on, sets `connection` to -1. */
typedef void greeting_handler(void *context, struct greeting *greeting);

/* Listens in the directory, which must be private. */
struct server *server_create(struct event_base *base, const char *directory,
			     greeting_handler *handler, void *context, struct error *error);
/* Hears the greetings that are waiting. */
void server_drain(struct server *server);
/* Threads see this as our death. */
void server_destroy(struct server *server);

bool greeting_welcome(struct greeting *greeting, const struct perfroi_welcome *welcome,
		      const struct parcel *parcel);
