#include "daemon/snapshot.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/client.h"
#include "experiment/destination.h"
#include "report/table.h"
#include "results/json.h"
#include "results/since.h"

/* NULL stands for the default, as it does for a destination. */
static char *output_for(const char *pattern, pid_t pid, bool several)
{
	AUTO_FREE char *number = xasprintf("%d", pid);
	if (!several || (pattern && (strstr(pattern, "{pid}") || destination_is_stream(pattern))))
		return pattern ? text_replace(pattern, "{pid}", number) : NULL;
	return path_insert_suffix(pattern ?: "perfroi.json", number);
}

static bool subtract(struct result *result, int baseline, struct error *error)
{
	CLEANUP(document_finish) struct document last = { 0 };
	CLEANUP(result_finish) struct result earlier = { 0 };
	if (!document_read(&last, baseline, error))
		return false;
	if (last.size && !result_parse(&earlier, last.text, last.size, error))
		return fail(error,
			    "the last snapshot was cut short; take one without --since-last");
	if (last.size && same_session(result, &earlier)) {
		result_since(result, &earlier);
		result_note(result, "since", NULL, 1, "only the calls since the last snapshot");
	}
	return true;
}

static bool deliver_since(struct destination *destination, const struct document *document,
			  int baseline, bool quiet, struct error *error)
{
	CLEANUP(result_finish) struct result result = { 0 };
	return result_parse(&result, document->text, document->size, error) &&
	       subtract(&result, baseline, error) &&
	       destination_deliver(destination, &result, quiet, error);
}

/* As the daemon wrote it: reading and writing it again would take twice as long as making it. */
static bool deliver_whole(struct destination *destination, const struct document *document,
			  bool quiet, struct error *error)
{
	CLEANUP(file_finish) struct file file = {};
	CLEANUP(result_finish) struct result result = { 0 };
	if (!destination_open(destination, &file, error))
		return false;
	fwrite(document->text, 1, document->size, file.stream);
	if (!destination_commit(destination, &file, error) ||
	    (!quiet && !result_parse(&result, document->text, document->size, error)))
		return false;
	if (!quiet)
		table_print(&result, stderr);
	return true;
}

static bool remember(const struct document *document, int baseline, struct error *error)
{
	return (pwrite(baseline, document->text, document->size, 0) == (ssize_t)document->size &&
		!ftruncate(baseline, (off_t)document->size)) ||
	       fail(error, "cannot keep this snapshot for --since-last: %m");
}

/* The lock puts snapshots in order, and the baseline moves only once the result is written, so
 * that every call is in exactly one of a series. */
static bool take(const struct snapshot_options *options, const char *home, pid_t pid, bool several,
		 struct error *error)
{
	CLEANUP(destination_finish) struct destination destination = { 0 };
	CLEANUP(reply_finish) struct reply baseline = { 0 }, snapshot = { 0 };
	CLEANUP(document_finish) struct document document = { 0 };
	AUTO_FREE char *output = output_for(options->output, pid, several);
	if (!destination_init(&destination, output, false, error) ||
	    !request_make(home, REQUEST_BASELINE, pid, &baseline, error))
		return false;
	if (options->since_last && lockf(baseline.fd, F_LOCK, 0))
		return fail(error, "cannot lock the last snapshot: %m");
	/* A plain snapshot does not wait for another's slow reader. */
	bool locked = options->since_last || !lockf(baseline.fd, F_TLOCK, 0);
	return request_make(home, REQUEST_SNAPSHOT, pid, &snapshot, error) &&
	       document_read(&document, snapshot.fd, error) &&
	       (options->since_last
			? deliver_since(&destination, &document, baseline.fd, options->quiet, error)
			: deliver_whole(&destination, &document, options->quiet, error)) &&
	       (!locked || remember(&document, baseline.fd, error));
}

bool snapshots_take(const struct snapshot_options *options, const char *home, struct error *error)
{
	CLEANUP(pids_finish) struct pids targets = { 0 };
	if (!client_targets(home, &options->wanted, false, &targets, error))
		return false;
	bool several = targets.count > 1;
	EACH(pid, targets)
		if (!take(options, home, *pid, several, error) &&
		    !(several && target_has_ended(error)))
			return false;
	return targets.count ||
	       fail(error, "the daemon has no targets; start a program with PERFROI_DIR=%s", home);
}
