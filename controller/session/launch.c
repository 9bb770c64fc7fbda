#include "session/launch.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "base/build_id.h"
#include "base/redaction.h"
#include "base/shell.h"
#include "results/settings.h"
#include "sampling/sampler.h"
#include "session/runtime.h"
#include "session/session.h"
#include "session/settings.h"
#include "session/subject.h"
#include "session/supervisor.h"

struct parts {
	struct supervisor supervisor;
	struct runtime runtime;
	struct gate *gate;
	struct session *session;
	struct server *server;
	struct sampler sampler;
	ARRAY(struct event *) rings_filled;
};

static void parts_finish(struct parts *parts)
{
	server_destroy(parts->server);
	session_destroy(parts->session);
	EACH(filled, parts->rings_filled)
		event_free(*filled);
	free(parts->rings_filled.items);
	sampler_finish(&parts->sampler);
	gate_destroy(parts->gate);
	runtime_finish(&parts->runtime);
	supervisor_finish(&parts->supervisor);
}

static void on_reaped(void *session, const struct rusage *usage)
{
	session_reaped(session, usage);
}

static void describe_command(const struct launch *launch, const struct session *session,
			     struct result *result)
{
	record_command(&result->command, launch->command);
	AUTO_FREE char *build_id =
		result->command.count ? build_id_find(launch->command[0]) : nullptr;
	if (build_id)
		properties_set(&result->settings, "build_id", "%s", build_id);
	/* A command such as `env ./app` is not the program that has the regions. */
	EACH(program, *session_get_programs(session)) {
		AUTO_FREE char *marked = build_id_find(*program);
		settings_add_builds(&result->settings, marked);
	}
}

/* With -p or -t, the command only decides how long the tasks are counted. */
static void describe_subject(const struct launch *launch, const struct session *session,
			     struct result *subject, struct result *result)
{
	properties_copy(&result->settings, &subject->settings);
	if (!properties_get(&subject->settings, "program")) {
		describe_command(launch, session, result);
		return;
	}
	record_command(&result->command, launch->command);
	AUTO_FREE char *launched = shell_line(&result->command);
	if (*launched)
		properties_set(&result->settings, "launched", "%s", launched);
	strings_finish(&result->command);
	result->command = TAKE(subject->command, (struct strings){});
}

static void describe(const struct launch *launch, const struct supervisor *supervisor,
		     struct result *result)
{
	result->running = !supervisor->ended;
	result->exit_code = WIFEXITED(supervisor->status) ? WEXITSTATUS(supervisor->status) : 0;
	result->exit_signal = WIFSIGNALED(supervisor->status) ? WTERMSIG(supervisor->status) : 0;
	settings_record(&result->settings);
	if (launch->control)
		properties_set(&result->settings, "control", "%s", launch->control);
	if (launch->pin)
		properties_set(&result->settings, "affinity", "%s", launch->pin);
	if (launch->no_thp)
		properties_set(&result->settings, "huge_pages", "never");
	if (launch->no_aslr)
		properties_set(&result->settings, "aslr", "off");
}

static struct region *region_at(void *session, pid_t tid, uint64_t time)
{
	return session_region_at(session, tid, time);
}

static void on_ring_filled(evutil_socket_t fd, short what, void *sampler)
{
	(void)fd, (void)what;
	sampler_drain(sampler);
}

static bool start_sampler(struct parts *parts, const struct launch *launch, struct error *error)
{
	struct sampler *sampler = &parts->sampler;
	if (!sampler_init(sampler, launch->sampling, launch->session.plan->subject,
			  parts->supervisor.child.pid, error))
		return false;
	sampler->collector.region_at = region_at;
	sampler->collector.context = parts->session;
	session_set_sampler(parts->session, sampler_drain, sampler);
	/* By edge, since the descriptor of a task that has ended is always ready. */
	EACH(tap, sampler->taps)
		if (tap->owner == tap->fd)
			event_add(*APPEND(parts->rings_filled) = must(event_new(
					  parts->supervisor.base, tap->fd,
					  EV_READ | EV_PERSIST | EV_ET, on_ring_filled, sampler)),
				  NULL);
	return true;
}

static bool prepare(struct parts *parts, const struct launch *launch, struct error *error)
{
	struct supervisor *supervisor = &parts->supervisor;
	if (!supervisor_init(supervisor, error) || !runtime_init(&parts->runtime, error))
		return false;
	const char *directory = parts->runtime.path;
	parts->gate = launch->control ? gate_create(supervisor->base, launch->control, error)
				      : gate_create_in(supervisor->base, directory, error);
	if (!parts->gate)
		return false;
	struct controller_paths paths = { launch->simulated ? NULL : directory,
					  gate_ctl_path(parts->gate), gate_ack_path(parts->gate) };
	if (!supervisor_fork(supervisor, launch, &paths,
			     launch->session.plan && plan_is_accounted(launch->session.plan),
			     error))
		return false;
	parts->session = session_create(supervisor->base, &launch->session, directory,
					supervisor->child.pid, TREE_AT_EXEC, error);
	if (!parts->session || (launch->session.sampled && !start_sampler(parts, launch, error)))
		return false;
	session_serve_gate(parts->session, parts->gate);
	supervisor->reaped = on_reaped;
	supervisor->context = parts->session;
	parts->server =
		server_create(supervisor->base, directory, session_greet, parts->session, error);
	return parts->server;
}

bool launch_run(const struct launch *launch, struct result *result, bool *interrupted,
		struct error *error)
{
	static const struct subject command_only;
	CLEANUP(parts_finish) struct parts parts = { 0 };
	const struct plan *plan = launch->session.plan;
	CLEANUP(result_finish) struct result subject = {};
	if (plan)
		subject_describe(plan->subject, &subject);
	if (!prepare(&parts, launch, error))
		return false;
	session_start(parts.session);
	if (!supervisor_run(&parts.supervisor, plan ? plan->subject : &command_only, error))
		return false;
	server_drain(parts.server);
	const char *detached = session_sees_escapes(parts.session)
				       ? NULL
				       : supervisor_detachment(&parts.supervisor,
							       session_covered_time(parts.session));
	if (detached)
		session_spoil(parts.session, detached);
	if (launch->session.sampled)
		sampler_stop(&parts.sampler);
	session_end(parts.session, result);
	if (launch->session.sampled)
		sampler_report(&parts.sampler, result);
	describe(launch, &parts.supervisor, result);
	describe_subject(launch, parts.session, &subject, result);
	parts_finish(&parts);
	*interrupted = parts.supervisor.interrupted;
	parts = (struct parts){ 0 };
	return true;
}
