#include "session/exec_request.h"

#include <errno.h>
#include <fcntl.h>
#include <perfroi_protocol.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Shells can redirect only to descriptors below 10, and programs expect to get the lowest. */
constexpr int MAX_SHELL_FD = 9;

/* A null `value` removes the variable. */
static void set_variable(struct strings *environment, const char *name, const char *value)
{
	size_t kept_count = 0;
	const size_t length = strlen(name);
	EACH(variable, *environment)
		if (!strncmp(*variable, name, length) && (*variable)[length] == '=')
			free(*variable);
		else
			environment->items[kept_count++] = *variable;
	if (kept_count < environment->count)
		environment->items[environment->count = kept_count] = nullptr;
	if (value)
		strings_take(environment, xasprintf("%s=%s", name, value));
}

static void set_variables(struct strings *environment, const char *const *names, const char *value)
{
	for (; *names; names++)
		set_variable(environment, *names, value);
}

/* Returns the command's number for the FIFO as a new string; a null pointer if it cannot be opened.
 * `max_number` is the greatest number below 10 that it may get. */
static char *open_fifo(struct inherited_fifo *fifo, const char *path, int access, int max_number,
		       int reserved_fd)
{
	AUTO_CLOSE int opened = path ? open(path, access | O_CLOEXEC) : -1;
	const int fd = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, MAX_SHELL_FD + 1);
	if (fd < 0)
		return nullptr;
	/* Our own descriptors close at the exec, so their numbers are free. */
	int number = max_number;
	while (number > STDERR_FILENO && (number == reserved_fd || fcntl(number, F_GETFD) == 0))
		number--;
	*fifo = (struct inherited_fifo){ fd, number > STDERR_FILENO ? number : fd };
	return xasprintf("%d", fifo->number);
}

static void add_variables(struct exec_request *request, const struct launch *launch,
			  const struct controller_paths *paths, int reserved_fd)
{
	struct strings *environment = &request->environment;
	struct inherited_fifo *fifos = request->fifos;
	/* The first cannot raise SIGPIPE, and the second ends if we die. */
	AUTO_FREE char *ctl = open_fifo(&fifos[0], paths->ctl, O_RDWR, MAX_SHELL_FD, reserved_fd);
	const int max_number =
		ctl && fifos[0].number <= MAX_SHELL_FD ? fifos[0].number - 1 : MAX_SHELL_FD;
	AUTO_FREE char *ack = open_fifo(&fifos[1], paths->ack, O_RDONLY, max_number, reserved_fd);
	set_variables(environment, (const char *[]){ PERFROI_CTL_PATH_VARIABLES, nullptr },
		      paths->ctl);
	set_variables(environment, (const char *[]){ PERFROI_ACK_PATH_VARIABLES, nullptr },
		      paths->ack);
	set_variables(environment, (const char *[]){ PERFROI_CTL_FD_VARIABLES, nullptr }, ctl);
	set_variables(environment, (const char *[]){ PERFROI_ACK_FD_VARIABLES, nullptr }, ack);
	set_variable(environment, PERFROI_DIR_VARIABLE, paths->directory ?: "");
	EACH(assignment, launch->environment) {
		AUTO_FREE char *name = xstrndup(*assignment, strcspn(*assignment, "="));
		set_variable(environment, name, *assignment + strlen(name) + 1);
	}
}

void exec_request_init(struct exec_request *request, const struct launch *launch,
		       const struct controller_paths *paths, int reserved_fd)
{
	*request = (struct exec_request){};
	for (char *const *word = launch->command; *word; word++) {
		AUTO_FREE char *with_ctl = text_replace(*word, "{ctl}", paths->ctl ?: "{ctl}");
		strings_take(&request->arguments,
			     text_replace(with_ctl, "{ack}", paths->ack ?: "{ack}"));
	}
	for (char **variable = environ; *variable; variable++)
		strings_add(&request->environment, *variable);
	if (paths->ctl)
		add_variables(request, launch, paths, reserved_fd);
}

int exec_request_run(const struct exec_request *request)
{
	for (const struct inherited_fifo *fifo = request->fifos;
	     fifo < request->fifos + LENGTH(request->fifos); fifo++)
		if (fifo->fd &&
		    (dup2(fifo->fd, fifo->number) < 0 || fcntl(fifo->number, F_SETFD, 0)))
			return errno;
	execvpe(request->arguments.items[0], request->arguments.items,
		request->environment.items ?: environ);
	return errno;
}

bool exec_request_fail(const struct exec_request *request, int error_number, struct error *error)
{
	error->status = error_number == ENOENT || error_number == ENOTDIR ? EXIT_NOT_FOUND
									  : EXIT_NOT_EXECUTABLE;
	return fail(error, "cannot run %s: %s", request->arguments.items[0],
		    strerror(error_number));
}

void exec_request_close_fifos(const struct exec_request *request)
{
	for (size_t i = 0; i < LENGTH(request->fifos); i++)
		if (request->fifos[i].fd)
			close(request->fifos[i].fd);
}

void exec_request_finish(struct exec_request *request)
{
	strings_finish(&request->arguments);
	strings_finish(&request->environment);
}
