/* Messages on a Unix socket that carry descriptors, and who is at its other end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Never waits. At most PERFROI_MAX_DESCRIPTORS go with it, and they stay ours too. */
bool message_send(int connection, const void *bytes, size_t size, const int *fds, size_t count);
/* As recv(). `*fd` is the first descriptor that came with it, or -1. */
ssize_t message_receive(int connection, void *bytes, size_t size, int *fd);

/* The process that made the connection, or 0 unless it is our own user's and we can see it. */
pid_t peer_of(int connection);
/* Whether that process has been waited for, so that its id may be another's by now.
 * Before Linux 6.5 the kernel does not say. */
bool peer_is_gone(int connection);
