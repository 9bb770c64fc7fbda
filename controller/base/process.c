#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/redaction.h"
#include "base/text.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	PARENT = 4,
	FLAGS = 9,
	MINOR_FAULTS,
	CHILDREN_MINOR_FAULTS,
	MAJOR_FAULTS,
	CHILDREN_MAJOR_FAULTS,
	CHILDREN_USER_TICKS = 16,
	CHILDREN_SYSTEM_TICKS,
	THREADS = 20,
	STARTED = 22,
	EXIT_STATUS = 52,
};
enum { FLAG_EXITING = 0x4 };

bool task_status_read(struct task_status *status, pid_t pid, pid_t tid)
{
	AUTO_FREE char *text = tid ? text_of_file("/proc/%d/task/%d/stat", pid, tid)
				   : text_of_file("/proc/%d/stat", pid);
	char *name = text ? strchr(text, '(') : NULL, *rest = text ? strrchr(text, ')') : NULL;
	if (!name || !rest || strlen(rest) < sizeof ") S")
		return false;
	uint64_t fields[EXIT_STATUS + 1];
	char *next = rest + strlen(") S");
	for (int field = PARENT; field <= EXIT_STATUS; field++)
		fields[field] = strtoull(next, &next, 10);
	*status = (struct task_status){
		.state = rest[2],
		.parent = (pid_t)fields[PARENT],
		.minor_faults = fields[MINOR_FAULTS],
		.major_faults = fields[MAJOR_FAULTS],
		.threads = fields[THREADS],
		.exiting = fields[FLAGS] & FLAG_EXITING,
		.exit_status = (int)fields[EXIT_STATUS],
		.started = fields[STARTED],
		.children_minor_faults = fields[CHILDREN_MINOR_FAULTS],
		.children_major_faults = fields[CHILDREN_MAJOR_FAULTS],
		.children_nanoseconds =
			(fields[CHILDREN_USER_TICKS] + fields[CHILDREN_SYSTEM_TICKS]) *
			(1000000000 / sysconf(_SC_CLK_TCK)),
	};
	snprintf(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
	return true;
}

void process_read_command(struct strings *command, pid_t pid)
{
	constexpr size_t MAX_COMMAND_SIZE = 16384;
	AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
	AUTO_FREE char *words = xreallocarray(NULL, MAX_COMMAND_SIZE + 1, 1);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = read(fd, words, MAX_COMMAND_SIZE);
	if (size <= 0)
		return;
	words[size] = 0;
	strings_finish(command);
	for (const char *word = words; word < words + size; word += strlen(word) + 1)
		strings_add(command, word);
	redact_command(command);
}

bool process_exists(pid_t pid)
{
	return !kill(pid, 0) || errno != ESRCH;
}

bool task_has_ended(const struct task_status *status)
{
	return status->state == 'Z' || status->state == 'X';
}

void pids_list(struct pids *pids, pid_t pid)
{
	AUTO_FREE char *path = pid ? xasprintf("/proc/%d/task", pid) : xstrdup("/proc");
	DIR *directory = opendir(path);
	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));) {
		pid_t found = (pid_t)strtol(entry->d_name, NULL, 10);
		if (found > 0)
			*APPEND(*pids) = found;
	}
	closedir(directory);
}

bool pids_have(const struct pids *pids, pid_t pid)
{
	EACH(item, *pids)
		if (*item == pid)
			return true;
	return false;
}

void pids_finish(struct pids *pids)
{
	free(pids->items);
	*pids = (struct pids){ 0 };
}
