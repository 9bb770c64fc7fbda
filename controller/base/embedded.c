#include "base/embedded.h"

#include <strings.h>

const char *embedded_text(const char *name)
{
	const struct embedded *file = embedded_files;
	while (file->name && strcasecmp(file->name, name) != 0)
		file++;
	return file->text;
}
