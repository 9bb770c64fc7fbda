#include "results/files.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/turns.h"
#include "results/json.h"
#include "results/order.h"

struct reading {
	const struct strings *paths;
	result_taker *take;
	void *context;
	struct error *error;
};

static bool read_file(struct turns *turns, size_t index, void *context)
{
	const struct reading *reading = context;
	CLEANUP(result_finish) struct result result = { 0 };
	struct error error = { 0 };
	bool read = result_read(&result, reading->paths->items[index], &error);
	if (!turns_await(turns, index))
		return false;
	if (reading->take(read ? &result : NULL, index, reading->context, &error))
		return true;
	*reading->error = error;
	return false;
}

bool results_read(const struct strings *paths, result_taker *take, void *context,
		  struct error *error)
{
	return turns_run(paths->count, read_file, &(struct reading){ paths, take, context, error });
}

struct identity {
	dev_t device;
	ino_t inode;
	const char *path;
};

static int order_identities(const void *left, const void *right)
{
	const struct identity *a = left, *b = right;
	return ORDER(a->device, b->device) ?: ORDER(a->inode, b->inode);
}

bool results_check_distinct(const struct strings *inputs, struct error *error)
{
	AUTO_FREE struct identity *files = xcalloc(inputs->count, sizeof *files);
	struct stat status;
	size_t count = 0;
	EACH(input, *inputs)
		if (stat(*input, &status) == 0)
			files[count++] = (struct identity){ status.st_dev, status.st_ino, *input };
	qsort(files, count, sizeof *files, order_identities);
	for (size_t i = 1; i < count; i++)
		if (!order_identities(&files[i - 1], &files[i]))
			return fail(error,
				    "%s and %s are one file, which would count twice; name it once",
				    files[i - 1].path, files[i].path);
	return true;
}
