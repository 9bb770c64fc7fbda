#include "daemon/identity.h"

#include <sched.h>
#include <sys/time.h>
#include <time.h>

#include "base/build_id.h"
#include "base/clock.h"
#include "base/cpus.h"
#include "base/process.h"
#include "results/run_ids.h"
#include "session/settings.h"

/* To the microsecond, so that it tells one session of a process from the next. */
static void record_start(struct properties *settings, pid_t pid)
{
	struct timeval now;
	struct tm parts;
	char text[32];
	gettimeofday(&now, NULL);
	strftime(text, sizeof text, "%FT%T", gmtime_r(&now.tv_sec, &parts));
	properties_set(settings, "joined", "%s.%06ldZ", text, (long)now.tv_usec);
	properties_set(settings, "pid", "%d", pid);
	properties_set(settings, "program", "unknown");
}

void identity_read(struct identity *identity, pid_t pid)
{
	struct properties *settings = &identity->settings;
	struct task_status status;
	struct cpus allowed = { 0 };
	if (!settings->count) {
		record_start(settings, pid);
		identity->run_id.from_ns = clock_read(CLOCK_REALTIME);
	}
	if (!task_status_read(&status, pid, pid))
		return;
	properties_set(settings, "program", "%s", status.name);
	properties_set(settings, "parent", "%d", status.parent);
	process_read_command(&identity->command, pid);

	AUTO_FREE char *program = xasprintf("/proc/%d/exe", pid);
	AUTO_FREE char *build_id = build_id_find(program);
	if (build_id || properties_get(settings, "build_id"))
		properties_set(settings, "build_id", "%s", build_id ?: "unknown");
	if (!sched_getaffinity(pid, sizeof allowed, allowed.sets)) {
		AUTO_FREE char *affinity = cpus_text(&allowed);
		properties_set(settings, "affinity", "%s", affinity);
	}
}

void identity_describe(const struct identity *identity, struct result *result)
{
	EACH(word, identity->command)
		strings_add(&result->command, *word);
	struct run_id *run_id = APPEND(result->run_ids);
	run_id_copy(run_id, &identity->run_id);
	run_id->to_ns = run_id->from_ns + result->total.all.time.sum;
	settings_record(&result->settings);
	EACH(setting, identity->settings)
		properties_set(&result->settings, setting->name, "%s", setting->value);
}
