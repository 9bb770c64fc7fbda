#include "session/subject.h"

#include "base/build_id.h"
#include "base/option.h"
#include "results/settings.h"

static bool add_pids(struct pids *pids, const char *list, const char *option, struct error *error)
{
	CLEANUP(strings_finish) struct strings numbers = { 0 };
	strings_split(&numbers, list, ", \n");
	EACH(number, numbers) {
		uint64_t pid;
		if (!text_to_count(*number, option, 1, INT32_MAX, &pid, error))
			return false;
		if (!pids_have(pids, (pid_t)pid))
			*APPEND(*pids) = (pid_t)pid;
	}
	return numbers.count ||
	       fail(error, "%s takes ids such as 4711,4712, and was given none", option);
}

static bool choose_cpus(struct subject *subject, const char *list, struct error *error)
{
	subject->on_cpus = true;
	if (!cpus_parse(&subject->cpus, list, error))
		return false;
	for (int cpu = 0; cpu < MOST_CPUS; cpu++)
		if (cpus_has(&subject->cpus, cpu) && !cpus_has(cpus_online(), cpu))
			return fail(error, "CPU %d is not online", cpu);
	return true;
}

static error_t parse_subject(int key, char *value, struct argp_state *state)
{
	struct subject *subject = state->input;
	struct error error = { 0 };
	switch (key) {
	case 'p':
		return option_check(state, add_pids(&subject->processes, value, "-p", &error),
				    &error);
	case 't':
		return option_check(state, add_pids(&subject->threads, value, "-t", &error),
				    &error);
	case 'C':
		return option_check(state, choose_cpus(subject, value, &error), &error);
	case 'a':
		if (!subject->on_cpus)
			subject->cpus = *cpus_online();
		subject->on_cpus = true;
		return 0;
	case ARGP_KEY_SUCCESS:
		fail(&error,
		     "-p and -t count tasks, and -a and -C count CPUs; choose one of the two");
		return option_check(state,
				    !subject->on_cpus ||
					    !(subject->processes.count || subject->threads.count),
				    &error);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp subject_options = {
	(const struct argp_option[]){
		{ "pid", 'p', "PIDS", 0, "Count these running processes, and not the command" },
		{ "tid", 't', "TIDS", 0, "Count these running threads" },
		{ "all-cpus", 'a', NULL, 0, "Count everything on every CPU" },
		{ "cpu", 'C', "CPUS", 0, "Count everything on these CPUs, such as 0-3,8" },
		{ 0 },
	},
	parse_subject,
};

bool subject_is_chosen(const struct subject *subject)
{
	return subject->on_cpus || subject->processes.count || subject->threads.count;
}

static void describe_tasks(const struct pids *tasks, const char *id_setting, struct result *result)
{
	CLEANUP(strings_finish) struct strings ids = {}, names = {};
	EACH(task, *tasks) {
		struct task_status status = { .name = "unknown" };
		AUTO_FREE char *program = xasprintf("/proc/%d/exe", *task);
		AUTO_FREE char *build_id = build_id_find(program);
		task_status_read(&status, *task, *task);
		strings_take(&ids, xasprintf("%d", *task));
		strings_add(&names, status.name);
		if (!result->command.count)
			process_read_command(&result->command, *task);
		if (build_id && !settings_get_builds(&result->settings))
			properties_set(&result->settings, "build_id", "%s", build_id);
		settings_add_builds(&result->settings, build_id);
	}
	strings_sort_unique(&names);
	AUTO_FREE char *id_list = strings_join(&ids, ","), *name_list = strings_join(&names, ",");
	if (!tasks->count)
		return;
	properties_set(&result->settings, id_setting, "%s", id_list);
	properties_set(&result->settings, "program", "%s", name_list);
}

void subject_describe(const struct subject *subject, struct result *result)
{
	AUTO_FREE char *cpus = subject->on_cpus ? cpus_text(&subject->cpus) : nullptr;
	if (cpus)
		properties_set(&result->settings, "subject", "CPUs %s", cpus);
	else if (subject_is_chosen(subject))
		properties_set(&result->settings, "subject",
			       subject->processes.count ? "processes" : "threads");
	describe_tasks(&subject->threads, "tid", result);
	describe_tasks(&subject->processes, "pid", result);
}

void subject_finish(struct subject *subject)
{
	pids_finish(&subject->processes);
	pids_finish(&subject->threads);
}
