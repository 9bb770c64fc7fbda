/* The input is one -e of perfroi stat. Giving it again must add as many events again. */
#include <stdlib.h>

#include "stat/choice.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(events_finish) struct events events = { 0 };
	struct error error = { 0 };
	if (!choice_add(&events, text, &error)) {
		if (!*error.message)
			abort();
		return 0;
	}
	size_t count = events.count;
	if (!count || (choice_add(&events, text, &error) && events.count != 2 * count))
		abort();
	return 0;
}
