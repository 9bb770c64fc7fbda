/* The parser of control FIFOs always moves on, and points only into its input. */
#include <perfroi_verbs.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int drained = 0; drained < 2; drained++) {
		const char *at = (const char *)data, *end = at + size;
		struct fifo_command command;
		for (size_t taken; (taken = verb_parse(at, (size_t)(end - at), drained, &command));
		     at += taken)
			if (at + taken > end || command.text < at ||
			    command.text + command.length > at + taken)
				abort();
		if (end - at >= VERB_LONGEST)
			abort();
	}
	return 0;
}
