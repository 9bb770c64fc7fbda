#include "base/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

char *program_path(const char *name)
{
	if (strchr(name, '/'))
		return xstrdup(name);
	AUTO_FREE char *list = xstrdup(getenv("PATH") ?: "/usr/bin:/bin");
	struct stat status;
	for (char *rest = list, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return TAKE(path, NULL);
	}
	errno = ENOENT;
	return NULL;
}
