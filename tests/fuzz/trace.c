/* The trace's reader, on whatever follows the header. */
#include "results/trace.h"

static void on_track(void *context, const struct track *track, void **state)
{
	(void)context;
	*state = strings_join(&track->path, "/");
}

static void on_call(void *sum, const struct track *track, void *state,
		    const struct trace_call *call)
{
	*(uint64_t *)sum +=
		*(char *)state + (track->events.count ? call->values[track->events.count - 1] : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FCLOSE FILE *file = fmemopen((void *)data, size, "r");
	uint64_t sum = 0;
	if (file)
		trace_read(file, &(struct trace_visitor){ on_track, on_call, &sum },
			   &(struct error){ 0 });
	return 0;
}
