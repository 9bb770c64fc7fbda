#include "base/turns.h"

#include <pthread.h>
#include <sys/param.h>

#include "base/cpus.h"
#include "base/memory.h"

enum { MOST_THREADS = 8 }; /* each holds a job's memory */

struct turns {
	size_t count;
	turn_job *job;
	void *context;
	pthread_mutex_t lock;
	pthread_cond_t passed;
	size_t returned;
	_Atomic size_t claimed;
	_Atomic bool stopped;
};

static _Thread_local bool in_job;

bool turns_await(struct turns *turns, size_t index)
{
	pthread_mutex_lock(&turns->lock);
	while (turns->returned != index)
		pthread_cond_wait(&turns->passed, &turns->lock);
	pthread_mutex_unlock(&turns->lock);
	return !turns->stopped;
}

static void *do_jobs(void *shared)
{
	struct turns *turns = shared;
	bool nested = TAKE(in_job, true);
	for (size_t index; !turns->stopped && (index = turns->claimed++) < turns->count;) {
		bool done = turns->job(turns, index, turns->context);
		turns->stopped = !turns_await(turns, index) || !done;
		pthread_mutex_lock(&turns->lock);
		turns->returned++;
		pthread_mutex_unlock(&turns->lock);
		pthread_cond_broadcast(&turns->passed);
	}
	in_job = nested;
	return NULL;
}

bool turns_run(size_t count, turn_job *job, void *context)
{
	struct turns turns = { count, job, context, PTHREAD_MUTEX_INITIALIZER,
			       PTHREAD_COND_INITIALIZER };
	struct cpus allowed;
	cpus_allowed(&allowed);
	size_t threads = in_job ? 1 : MIN(MIN((size_t)cpus_count(&allowed), count), MOST_THREADS);
	pthread_t others[MOST_THREADS];
	size_t started = 0;
	while (started + 1 < threads && !pthread_create(&others[started], NULL, do_jobs, &turns))
		started++;
	do_jobs(&turns);
	while (started)
		pthread_join(others[--started], NULL);
	return !turns.stopped;
}
