/* The input is a simulator's file, and its own log too; its length chooses the options. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "results/json.h"
#include "simulators/import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	if (write(fd, data, size) != (ssize_t)size)
		abort();

	struct import_options options = {
		.log = size % 3 == 1 ? path : NULL,
		.names = { (char *[]){ "-", "a/b", "a" }, size % 3 == 2 ? 3 : 0 },
		.statistics = { (char *[]){ "*[ip]c*" }, size % 5 == 0 },
		.skip = size % 7 == 0,
		.partial = size % 2,
	};
	CLEANUP(result_finish) struct result result = { 0 }, again = { 0 };
	struct error error = { 0 };
	if (!import_read(&result, path, &options, &error)) {
		if (!*error.message)
			abort();
		return 0;
	}

	/* Whatever was imported can be saved and read back. */
	AUTO_FREE char *text = NULL;
	size_t length;
	AUTO_FCLOSE FILE *out = must(open_memstream(&text, &length));
	if (!result_write(&result, out, &error) || !result_parse(&again, text, length, &error)) {
		fprintf(stderr, "%s\n", error.message);
		abort();
	}
	return 0;
}
