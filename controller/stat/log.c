#include "stat/log.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/input_files.h"
#include "base/program.h"

static bool cannot_write(const struct request *request, struct error *error)
{
	return request->output ? fail(error, "cannot write %s: %m", request->output)
			       : fail(error, "cannot write to descriptor %d: %m",
				      (int)request->log_fd ?: STDERR_FILENO);
}

static bool can_start(const struct request *request)
{
	AUTO_FREE char *program = *request->command ? program_path(*request->command) : nullptr;
	return !*request->command || request->before || (program && !access(program, X_OK));
}

/* The file is written in place, since scripts follow it while the intervals come. */
FILE *log_open(const struct request *request, struct error *error)
{
	if (request->output && !request->append &&
	    !input_files_check_output(request->output, error))
		return nullptr;
	/* A command that cannot start gives no counts, and must leave the earlier ones alone. */
	AUTO_CLOSE int fd =
		request->output ? open(can_start(request) ? request->output : "/dev/null",
				       O_WRONLY | O_CREAT | O_CLOEXEC |
					       (request->append ? O_APPEND : O_TRUNC),
				       0666)
				: fcntl((int)request->log_fd ?: STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
	FILE *out = fd < 0 ? NULL : fdopen(fd, request->append ? "a" : "w");
	if (!out) {
		cannot_write(request, error);
		return NULL;
	}
	fd = -1;
	setvbuf(out, NULL, _IOFBF, 0);
	if (request->output) {
		char date[32];
		fprintf(out, "# started on %s\n", ctime_r(&(time_t){ time(NULL) }, date));
	}
	return out;
}

bool log_flush(const struct request *request, struct error *error)
{
	FILE *out = request->report.out;
	return (!fflush(out) && !ferror(out)) || cannot_write(request, error);
}

static bool is_wanted(const struct request *request, const struct note *note)
{
	bool among_fields = request->report.format != PERF_PLAIN && !request->output &&
			    (request->log_fd ?: STDERR_FILENO) == STDERR_FILENO;
	return request->verbose || (strcmp(note->kind, "lacking") != 0 &&
				    (strcmp(note->kind, "not-counted") != 0 || !among_fields));
}

/* Notes that have one text share a line. */
void log_notes(const struct request *request, const struct result *result)
{
	EACH(note, result->notes) {
		CLEANUP(strings_finish) struct strings subjects = { 0 };
		bool first = is_wanted(request, note);
		EACH(other, result->notes)
			if (first && !strcmp(other->text, note->text)) {
				first = other >= note;
				strings_add(&subjects, other->subject);
			}
		if (!first)
			continue;
		AUTO_FREE char *names = strings_join(&subjects, ", ");
		AUTO_FREE char *shown = text_printable(names);
		fprintf(stderr, "perfroi: %s: %s\n", shown, note->text);
	}
}
