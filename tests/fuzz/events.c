/* The input is one -e. Its events must be whole, and giving it again must add none. */
#include <stdlib.h>
#include <string.h>

#include "events/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(events_finish) struct events events = { 0 };
	struct error error = { 0 };
	event_meaning(text);
	if (!events_parse(&events, text, &error)) {
		if (!*error.message)
			abort();
		return 0;
	}
	size_t count = events.count;
	if (!events_parse(&events, text, &error) || events.count != count)
		abort();
	EACH(event, events)
		if (!*event->quantity.name ||
		    !event->encodings.count != (event->kind == EVENT_DURATION))
			abort();
	return 0;
}
