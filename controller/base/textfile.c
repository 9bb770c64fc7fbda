#include "base/textfile.h"

#include <string.h>

#include "base/input_files.h"
#include "base/memory.h"
#include "base/utf8.h"

enum { LARGEST_MIB = 64, CHUNK = 1 << 16 };

static bool read_all(FILE *file, const char *path, char **text, struct error *error)
{
	for (size_t size = 0, got = CHUNK; got == CHUNK; size += got) {
		*text = xreallocarray(*text, size + CHUNK + 1, 1);
		got = fread(*text + size, 1, CHUNK, file);
		(*text)[size + got] = 0;
		if (strlen(*text + size) < got)
			return fail(error, "%s is not UTF-8 text: it has NUL bytes, as UTF-16 does",
				    path);
		if (size + got > (size_t)LARGEST_MIB << 20)
			return fail(error, "%s is larger than %d MiB", path, LARGEST_MIB);
	}
	return !ferror(file) || fail(error, "cannot read %s: %m", path);
}

char *textfile_read(const char *path, struct error *error)
{
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = NULL;
	input_files_add(path);
	if (!file)
		fail(error, "cannot read %s: %m", path);
	if (!file || !read_all(file, path, &text, error))
		return NULL;
	return xstrdup(text + utf8_mark_size(text, strlen(text)));
}
