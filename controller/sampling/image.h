/* An ELF file's functions, lines and call frame information, through libdw. Each is read when it
 * is first asked for, from a separate debug file where there is one on this machine. */
#pragma once

#include "sampling/functions.h"
#include "sampling/unwind.h"

struct image;

struct location {
	const char *function; /* demangled; the same pointer for all of one function */
	const char *file;
	uint64_t within, line; /* bytes from the function's start */
};

/* Whether libdw was built in and is installed. */
bool images_usable(void);
/* Takes the descriptor. NULL if it is not an ELF file, or libdw is not usable. */
struct image *image_create(const char *path, int fd);
/* Offsets are in the file. These fill in what is known, and leave the rest. */
void image_function(struct image *image, uint64_t offset, struct location *location);
void image_line(struct image *image, uint64_t offset, struct location *location);
void image_rule(struct image *image, uint64_t offset, struct frame_rule *rule);
void image_destroy(struct image *image);
