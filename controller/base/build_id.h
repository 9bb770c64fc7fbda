/* Tells one build of a program from another. */
#pragma once

/* The ELF file's GNU build id in hexadecimal or, where the linker wrote none, "hash-" and a hash of
 * its contents. A new string, or a null pointer if `fd` is no ELF file. */
[[nodiscard]] char *build_id_read(int fd);
/* The same for a program, which is searched for on PATH. */
[[nodiscard]] char *build_id_find(const char *program);
