#include "base/workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

char *workload_path(struct error *error)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self) {
		fail(error, "cannot find perfroi-workload without /proc/self/exe: %m");
		return NULL;
	}
	AUTO_FREE char *path =
		xasprintf("%.*s/perfroi-workload", (int)(strrchr(self, '/') - self), self);
	if (access(path, X_OK) == 0)
		return TAKE(path, NULL);
	fail(error, "cannot run %s, which is installed beside perfroi: %m", path);
	return NULL;
}
