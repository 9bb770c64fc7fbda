/* 128-bit XXH3 hashes, as new strings of hexadecimal digits. They identify data, and are not
 * cryptographic. */
#pragma once

[[nodiscard]] char *hash_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Of the whole file, whatever the offset of `fd`; a null pointer if it cannot be read. */
[[nodiscard]] char *hash_file(int fd);
