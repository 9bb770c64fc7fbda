/* The word of shared memory by which threads know that we live. */
#pragma once

#include <pthread.h>

/* All zeroes until it is first lent. */
struct pulse {
	pthread_mutex_t *mutex;
	int fd;
};

/* The descriptor to lend, or -1. */
int pulse_descriptor(struct pulse *pulse);
/* Threads see this as our death. */
void pulse_finish(struct pulse *pulse);
