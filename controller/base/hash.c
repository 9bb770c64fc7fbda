#include "base/hash.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Compiled in, since loading one more library would slow every start. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

constexpr size_t BUFFER_SIZE = 1 << 16;

static char *format_hash(XXH128_hash_t hash)
{
	return xasprintf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

char *hash_text(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return format_hash(XXH3_128bits(text, strlen(text)));
}

char *hash_file(int fd)
{
	AUTO_FREE char *buffer = xreallocarray(nullptr, BUFFER_SIZE, 1);
	XXH3_state_t state = {};
	XXH3_128bits_reset(&state);
	ssize_t size;
	for (off_t offset = 0; (size = pread(fd, buffer, BUFFER_SIZE, offset)) > 0; offset += size)
		XXH3_128bits_update(&state, buffer, size);
	return size ? nullptr : format_hash(XXH3_128bits_digest(&state));
}
