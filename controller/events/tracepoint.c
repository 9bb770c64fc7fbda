#include "events/tracepoint.h"

#include <ctype.h>
#include <errno.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/paths.h"
#include "events/pmu.h"
#include "events/source.h"

struct tracefs {
	char *events;
	const char *obstacle;
};

/* perf mounts tracefs for everyone when root needs it. This mount is attached nowhere, and ends
 * with the program. */
static char *mount_privately(void)
{
	AUTO_CLOSE int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return NULL;
	int mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	return mount < 0 ? NULL : xasprintf("/proc/self/fd/%d/events", mount);
}

static const struct tracefs *tracefs(void)
{
	static const char *const places[] = { "kernel/tracing", "kernel/debug/tracing" };
	static struct tracefs found;
	if (found.events || found.obstacle)
		return &found;
	for (size_t i = 0; i < LENGTH(places); i++) {
		AUTO_FREE char *path = xasprintf("%s/%s/events", sysfs_root(), places[i]);
		if (!access(path, R_OK | X_OK))
			return found = (struct tracefs){ TAKE(path, NULL) }, &found;
		if (!i)
			found.obstacle = errno == EACCES
						 ? "only root may read /sys/kernel/tracing"
						 : "tracefs is not mounted on /sys/kernel/tracing";
	}
	if (!strcmp(sysfs_root(), "/sys") && (found.events = mount_privately()))
		found.obstacle = NULL;
	return &found;
}

const char *tracepoints_obstacle(void)
{
	return tracefs()->obstacle;
}

/* A glob that matches in either case; the pattern's own brackets stay as they are. */
static char *any_case(const char *pattern)
{
	char *glob = xcalloc(strlen(pattern) + 1, 4), *end = glob;
	for (bool bracketed = false; *pattern; pattern++) {
		unsigned char c = *pattern;
		bracketed = c == '[' || (bracketed && c != ']');
		if (isalpha(c) && !bracketed)
			end += sprintf(end, "[%c%c]", tolower(c), toupper(c));
		else
			*end++ = c == ':' ? '/' : *pattern;
	}
	return glob;
}

static bool is_tracepoint_name(const char *name)
{
	const char *colon = strchr(name, ':');
	return colon && colon == strrchr(name, ':') && !strpbrk(name, "/.{\\");
}

void tracepoints_matching(struct strings *names, const char *pattern)
{
	if (!is_tracepoint_name(pattern) || !tracefs()->events)
		return;
	AUTO_FREE char *folders = any_case(pattern), *files = xasprintf("%s/id", folders);
	CLEANUP(strings_finish) struct strings paths = { 0 };
	paths_matching(&paths, tracefs()->events, files);
	EACH(path, paths) {
		char *name = *path + strlen(tracefs()->events) + 1;
		*strrchr(name, '/') = 0;
		strings_take(names, text_replace(name, "/", ":"));
	}
}

static enum lookup resolve(struct counted_event *event, const char *name, struct error *error)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	if (!is_tracepoint_name(name) || !tracefs()->events)
		return LOOKUP_UNKNOWN;
	AUTO_FREE char *folder = text_replace(name, ":", "/");
	AUTO_FREE char *id = text_of_file("%s/%s/id", tracefs()->events, folder);
	if (!id && errno == EACCES)
		return LOOKUP_FAIL(error, "only root may read its id in %s", tracefs()->events);
	if (!id) {
		tracepoints_matching(&names, name);
		bool respelled = names.count == 1 && strcmp(names.items[0], name) != 0;
		return respelled ? resolve(event, names.items[0], error) : LOOKUP_UNKNOWN;
	}
	event->kind = EVENT_TRACEPOINT;
	APPEND(event->encodings)->attr = (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = strtoull(id, NULL, 10),
	};
	return LOOKUP_FOUND;
}

static void list(struct catalog *catalog)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	tracepoints_matching(&names, "*:*");
	EACH(name, names)
		catalog_add(catalog, "tracepoint", TAKE(*name, NULL), NULL);
}

const struct source tracepoint_source = { resolve, list };
