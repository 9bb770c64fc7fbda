/* Each line is an argument. Redaction keeps their number, and hides an assignment added after them.
 */
#include <stdlib.h>
#include <string.h>

#include "base/redaction.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(strings_finish) struct strings command = {};
	strings_split(&command, text, "\n");
	strings_add(&command, "PASSWORD=hunter2");
	const size_t count = command.count;
	redact_command(&command);
	if (command.count != count || strstr(command.items[count - 1], "hunter2"))
		abort();
	return 0;
}
