#include "session/pulse.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

_Static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0, "the pulse starts with its futex");

/* A robust mutex, which the kernel releases however we die. Only we can write its page. */
int pulse_descriptor(struct pulse *pulse)
{
	if (pulse->mutex)
		return pulse->fd;
	AUTO_CLOSE int fd = memfd_create("perfroi-pulse", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *page = ftruncate(fd, sizeof(pthread_mutex_t))
			     ? MAP_FAILED
			     : mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
				    MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return -1;
	fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
	fcntl(fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE);
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	*pulse = (struct pulse){ page, TAKE(fd, -1) };
	pthread_mutex_init(pulse->mutex, &attributes);
	pthread_mutex_lock(pulse->mutex);
	return pulse->fd;
}

void pulse_finish(struct pulse *pulse)
{
	if (!pulse->mutex)
		return;
	pthread_mutex_unlock(pulse->mutex);
	munmap(pulse->mutex, sizeof(pthread_mutex_t));
	close(pulse->fd);
	*pulse = (struct pulse){ 0 };
}
