#include "sampling/debug_link.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

/* CRC-32, as in gzip. */
static uint32_t checksum_of(int fd)
{
	uint32_t table[256], sum = UINT32_MAX;
	for (uint32_t byte = 0; byte < LENGTH(table); byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	unsigned char block[1 << 16];
	for (ssize_t size, at = 0; (size = pread(fd, block, sizeof block, at)) > 0; at += size)
		for (ssize_t i = 0; i < size; i++)
			sum = sum >> 8 ^ table[(sum ^ block[i]) & 0xff];
	return ~sum;
}

int debug_link_open(const char *file, const char *link, uint32_t checksum, char **path)
{
	static const char *const around[][2] = { { "", "" },
						 { "", "/.debug" },
						 { "/usr/lib/debug", "" } };
	AUTO_FREE char *copy = xstrdup(file);
	const char *folder = dirname(copy);
	for (size_t i = 0; i < LENGTH(around); i++) {
		AUTO_FREE char *tried =
			xasprintf("%s%s%s/%s", around[i][0], folder, around[i][1], link);
		AUTO_CLOSE int fd = open(tried, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		struct stat status;
		if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		    checksum_of(fd) == checksum) {
			*path = TAKE(tried, NULL);
			return TAKE(fd, -1);
		}
	}
	return -1;
}
