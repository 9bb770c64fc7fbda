/* The process that serves one target. Whatever the target does, it does only to its worker. */
#pragma once

#include <sys/types.h>

#include "daemon/service.h"

/* Greetings and requests come over `channel`, each as a struct greeting with its connection, until
 * the target ends or the channel does. Gives false if the result did not reach its file. */
bool worker_run(const struct service *service, pid_t pid, const struct run_id *run_id, int channel);
