#include "base/input_files.h"

#include <ctype.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/program.h"
#include "base/text.h"

/* Paths, and not inodes: nothing is looked up unless an output exists. */
static struct strings paths;
static void *path_index;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

void input_files_add(const char *path)
{
	pthread_mutex_lock(&lock);
	if (strcmp(path, "-") != 0 && !tfind(path, &path_index, compare_paths)) {
		strings_add(&paths, path);
		must(tsearch(paths.items[paths.count - 1], &path_index, compare_paths));
	}
	pthread_mutex_unlock(&lock);
}

void input_files_add_command(char *const *arguments)
{
	AUTO_FREE char *program = *arguments ? program_path(*arguments) : nullptr;
	if (program)
		input_files_add(program);
	for (char *const *argument = arguments; *argument && *++argument;) {
		CLEANUP(strings_finish) struct strings pieces = {};
		strings_split(&pieces, *argument, " \t\n=@<>|;&(),:'\"");
		input_files_add(*argument);
		EACH(piece, pieces) {
			input_files_add(*piece);
			if (**piece == '-' && isalpha((unsigned char)(*piece)[1]))
				input_files_add(*piece + strlen("-f"));
		}
	}
}

static bool is_same_file(const char *path, const struct stat *file)
{
	struct stat status;
	return !stat(path, &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

bool input_files_check_output(const char *output, struct error *error)
{
	struct stat status;
	if (stat(output, &status) || !S_ISREG(status.st_mode))
		return true;
	const char *input = is_same_file("/proc/self/exe", &status)    ? "perfroi"
			    : is_same_file("/proc/self/fd/0", &status) ? "standard input"
								       : nullptr;
	pthread_mutex_lock(&lock);
	for (size_t i = 0; !input && i < paths.count; i++) {
		/* A wrapper, such as env or sh, looks for a program on PATH. */
		AUTO_FREE char *program =
			status.st_mode & S_IXUSR ? program_path(paths.items[i]) : nullptr;
		if (is_same_file(paths.items[i], &status) ||
		    (program && is_same_file(program, &status)))
			input = paths.items[i];
	}
	pthread_mutex_unlock(&lock);
	return !input ||
	       fail(error,
		    "%s is both an input and the output %s, and would be lost; name another output with -o",
		    input, output);
}
