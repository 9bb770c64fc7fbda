// Exceptions and a cancellation that unwind through regions.
#include <perfroi.h>
#include <pthread.h>

static void descend(int depth)
{
	PERFROI_SCOPE("scope");
	if (depth) {
		descend(depth - 1);
		return;
	}
	PERFROI_ENABLE("unguarded");
	throw depth;
}

static void *cancelled(void *unused)
{
	PERFROI_SCOPE("unwound");
	pthread_cancel(pthread_self());
	pthread_testcancel();
	return unused;
}

int main()
{
	for (int i = 0; i < 50; i++)
		try {
			descend(1);
		} catch (int) {
			PERFROI_SCOPE("caught");
		}
	pthread_t thread;
	return pthread_create(&thread, nullptr, cancelled, nullptr) ||
	       pthread_join(thread, nullptr);
}
