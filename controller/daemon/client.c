#include "daemon/client.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "results/order.h"

/* The kernel keeps only the start of a long name. */
static bool names(const char *word, const char *pid)
{
	AUTO_FREE char *name = text_of_file("/proc/%s/comm", pid);
	return !strcmp(word, pid) ||
	       (name && !strncmp(basename(word), name, sizeof((struct task_status){ 0 }.name) - 1));
}

static int order_pids(const void *a, const void *b)
{
	return ORDER(*(const pid_t *)a, *(const pid_t *)b);
}

bool client_targets(const char *home, const struct strings *wanted, bool may_lack,
		    struct pids *targets, struct error *error)
{
	CLEANUP(reply_finish) struct reply reply = { 0 };
	CLEANUP(strings_finish) struct strings all = { 0 };
	AUTO_FREE bool *found = xcalloc(wanted->count, sizeof *found);
	if (!request_make(home, REQUEST_LIST, 0, &reply, error))
		return false;
	strings_split(&all, reply.text, " ");
	EACH(pid, all) {
		bool chosen = !wanted->count;
		for (size_t i = 0; i < wanted->count; i++)
			if (names(wanted->items[i], *pid))
				chosen = found[i] = true;
		if (chosen)
			*APPEND(*targets) = (pid_t)strtol(*pid, NULL, 10);
	}
	if (targets->count)
		qsort(targets->items, targets->count, sizeof(pid_t), order_pids);
	for (size_t i = 0; !may_lack && i < wanted->count; i++)
		if (!found[i])
			return fail(error,
				    "the daemon has no target '%s'; 'perfroi status' lists them",
				    wanted->items[i]);
	return true;
}

/* Others may hold the same open file, and so its position is no use. */
bool document_read(struct document *document, int fd, struct error *error)
{
	struct stat status;
	if (fstat(fd, &status))
		return fail(error, "the daemon sent no file: it or we are out of descriptors");
	document->text = xcalloc((size_t)status.st_size + 1, 1);
	for (ssize_t got; document->size < (size_t)status.st_size; document->size += (size_t)got)
		if ((got = pread(fd, document->text + document->size,
				 (size_t)status.st_size - document->size, (off_t)document->size)) <=
		    0)
			return fail(error, "cannot read the daemon's file: %m");
	return true;
}

void document_finish(struct document *document)
{
	free(document->text);
	*document = (struct document){ 0 };
}

bool same_session(const struct result *a, const struct result *b)
{
	return a->events.count == b->events.count &&
	       !order_text(properties_get(&a->settings, "joined"),
			   properties_get(&b->settings, "joined"));
}

bool target_has_ended(const struct error *error)
{
	return !strcmp(error->message, TARGET_ENDED);
}

bool client_fifos(const char *home, enum request request, pid_t pid, char **ctl, char **ack,
		  struct error *error)
{
	CLEANUP(reply_finish) struct reply reply = { 0 };
	if (!request_make(home, request, pid, &reply, error) || !*reply.text)
		return false;
	*ctl = xasprintf("%s/%s/ctl", home, reply.text);
	*ack = xasprintf("%s/%s/ack", home, reply.text);
	return true;
}

bool seconds_parse(const char *text, const char *what, uint64_t *milliseconds, struct error *error)
{
	char *unit;
	double value = strtod(text, &unit);
	value *= strcasecmp(unit, "ms") ? 1000 : 1;
	if (unit == text || (*unit && strcasecmp(unit, "s") != 0 && strcasecmp(unit, "ms") != 0) ||
	    !(value == 0 || (value >= 10 && value <= 86400000)))
		return fail(error,
			    "%s takes seconds from 0.01 to 86400, such as 5 or 0.5, not '%s'", what,
			    text);
	*milliseconds = (uint64_t)value;
	return true;
}
