/* Threads join a session, borrow from it, and leave. */
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "session/state.h"
#include "session/ticks.h"

static int order_clients(const void *a, const void *b)
{
	return ((const struct client *)a)->tid - ((const struct client *)b)->tid;
}

struct client *find_client(struct session *session, pid_t tid)
{
	struct client **found =
		tfind(&(struct client){ .tid = tid }, &session->client_index, order_clients);
	return found ? *found : NULL;
}

void client_add_costs(const struct client *client, struct boundary *boundary)
{
	const struct perfroi_block *shared = client->block.shared;
	boundary->marks += shared->costs.marks - shared->costs.hellos;
	boundary->hellos += shared->costs.hellos;
	boundary->populated += shared->populated;
	boundary->suspended += shared->suspended;
	boundary->resumed += shared->resumed;
}

uint64_t client_unread(const struct client *client)
{
	const struct perfroi_loan *loan = &client->counters.loan;
	uint64_t events = 0;
	for (uint32_t i = 0; i < loan->count; i++)
		if (client->block.shared->unread[PERFROI_THREAD] >> i & 1)
			events |= layout_events(&loan->groups[i]);
	return events;
}

static void retire_client(struct client *client)
{
	struct session *session = client->session;
	session_drain_samples(session);
	log_drain(client);
	handshake_close(client);
	collect_client(client, true, &session->result);
	client_add_costs(client, &session->departed);
	if (session->displaced)
		leavers_adopt(&session->leavers, &client->counters);
	tdelete(client, &session->client_index, order_clients);
	TAILQ_REMOVE(&client->process->clients, client, link);
	handshake_finish(client);
	log_finish(client);
	thread_counters_finish(&client->counters);
	block_finish(&client->block);
	free(client);
}

static void retire_process(void *context)
{
	struct process *process = context;
	for (struct client *client = TAILQ_FIRST(&process->clients), *next; client; client = next) {
		next = TAILQ_NEXT(client, link);
		retire_client(client);
	}
	TAILQ_REMOVE(&process->session->processes, process, link);
	watch_destroy(process->watch);
	free(process);
}

void clients_retire(struct session *session)
{
	for (struct process *process = TAILQ_FIRST(&session->processes), *next; process;
	     process = next) {
		next = TAILQ_NEXT(process, link);
		retire_process(process);
	}
}

static void record_program(struct session *session, pid_t pid)
{
	constexpr size_t MAX_PROGRAM_COUNT = 64;
	AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
	char path[PATH_MAX] = "";
	if (session->programs.count == MAX_PROGRAM_COUNT ||
	    readlink(link, path, sizeof path - 1) <= 0)
		return;
	strings_add(&session->programs, path);
	strings_sort_unique(&session->programs);
}

/* An exec has ended every thread of the image before it. */
static struct process *process_of(struct session *session, const struct greeting *greeting)
{
	struct process *process;
	TAILQ_FOREACH(process, &session->processes, link)
		if (process->pid == greeting->pid)
			break;
	if (process && process->image == greeting->hello.image)
		return process;
	if (process)
		retire_process(process);
	record_program(session, greeting->pid);
	process = xcalloc(1, sizeof *process);
	*process = (struct process){ session, greeting->pid, greeting->hello.image };
	process->watch = watch_create(session->base, greeting->pid, 0, retire_process, process);
	TAILQ_INIT(&process->clients);
	TAILQ_INSERT_TAIL(&session->processes, process, link);
	return process;
}

/* Leaves the block's descriptor in `*block_fd`. */
static struct client *add_client(struct process *process, const struct greeting *greeting,
				 int *block_fd)
{
	struct session *session = process->session;
	struct block block;
	if ((*block_fd = block_init(&block)) < 0)
		return NULL;
	struct client *client = xcalloc(1, sizeof *client);
	*client = (struct client){ greeting->tid,
				   (uint64_t)++session->serial << 32 | (uint32_t)greeting->tid,
				   greeting->status.started,
				   .session = session,
				   .process = process,
				   .block = block,
				   .fifo = -1 };
	memcpy(client->name, greeting->status.name, sizeof client->name);
	block.shared->skip = session->skip;
	block.shared->handshake.controller_cpu = -1;
	snprintf(block.shared->only, PERFROI_MAX_FILTER, "%s", session->only);
	snprintf(block.shared->exclude, PERFROI_MAX_FILTER, "%s", session->exclude);
	must(tsearch(client, &session->client_index, order_clients));
	TAILQ_INSERT_TAIL(&process->clients, client, link);
	return client;
}

/* A thread gets its own counters along with the tree's, so that it need not ask again inside a
 * region, unless they would displace the tree's. */
static void lend(struct client *client, const struct perfroi_hello *hello,
		 struct perfroi_welcome *welcome, struct parcel *parcel)
{
	struct session *session = client->session;
	bool for_processes = hello->greeting == PERFROI_JOIN_PROCESS || client->in_processes;
	if (!client->counters.loan.granted &&
	    (hello->greeting == PERFROI_JOIN_THREAD ||
	     !(session->plan->crowded || session->plan->multiplexed))) {
		leavers_evict(&session->leavers, client->tid);
		thread_counters_init(&client->counters, session->plan, client->tid, hello->room);
		session->displaced |= session->plan->crowded && !client->counters.by_usage;
	}
	thread_counters_lend(&client->counters, welcome, parcel);
	uint32_t held = thread_counters_held(&client->counters);
	log_lend(client, welcome);
	if (for_processes || welcome->logs)
		handshake_lend(client, for_processes, hello->room > held ? hello->room - held : 0,
			       welcome, parcel);

	/* The first thread of each process calibrates, which also brings the marks' code in. */
	for (int scope = 0; scope < 2 && (!welcome->known_at || hello->client); scope++)
		welcome->calibrate |=
			(welcome->loans[scope].granted << scope) & ~client->process->calibrated;
	client->process->calibrated |= welcome->calibrate;
	client->calibrates |= welcome->calibrate;
}

static void join(struct session *session, struct greeting *greeting)
{
	struct process *process = process_of(session, greeting);
	struct client *client = find_client(session, greeting->tid);
	struct parcel parcel = { .count = 0 };
	AUTO_CLOSE int block_fd = -1;
	if (client && (client->process != process || client->started != greeting->status.started ||
		       !client->block.shared->thread))
		retire_client(TAKE(client, NULL));
	if (!client && !(client = add_client(process, greeting, &block_fd))) {
		result_note(&session->result, "refused", NULL, 1,
			    "a thread's regions were lost, since it could not be given memory: %m");
		return;
	}
	struct perfroi_welcome welcome = {
		PERFROI_MAGIC,
		PERFROI_PROTOCOL_VERSION,
		.client = client->id,
		.known_at = client->block.shared->thread,
		.tick_scale = session->trace || session->sampled ? 0 : ticks_scale(),
		.columns = { session->plan->columns[SCOPE_THREAD],
			     session->plan->columns[SCOPE_PROCESS] },
		.block_limit = client->block.limit,
		.block = block_fd < 0 ? PERFROI_NO_DESCRIPTOR : parcel_add(&parcel, block_fd),
		.pulse =
			block_fd < 0 ? PERFROI_NO_DESCRIPTOR : parcel_add(&parcel, greeting->pulse),
		.watch = PERFROI_NO_DESCRIPTOR,
		.bell = PERFROI_NO_DESCRIPTOR,
		.fifo = PERFROI_NO_DESCRIPTOR,
	};
	lend(client, &greeting->hello, &welcome, &parcel);
	if (!greeting_welcome(greeting, &welcome, &parcel))
		result_note(&session->result, "refused", NULL, 1,
			    "a thread could not be given its counters: %m");
}

void session_greet(void *context, struct greeting *greeting)
{
	struct session *session = context;
	const struct perfroi_hello *hello = &greeting->hello;
	if (hello->version != PERFROI_PROTOCOL_VERSION) {
		struct task_status status = { .name = "a program" };
		task_status_read(&status, greeting->pid, 0);
		if (session->result.notes.count < MOST_NOTES)
			result_note(
				&session->result, "version", status.name, 1,
				"its regions were not counted: its perfroi.h speaks protocol %u and this perfroi speaks %u; rebuild it with this version's header",
				hello->version, PERFROI_PROTOCOL_VERSION);
		return;
	}
	session_note(
		&session->result, "missed", NULL, hello->missed,
		"regions were not counted, since they began while their thread could not reach the controller");
	if (hello->greeting <= PERFROI_JOIN_PROCESS) {
		join(session, greeting);
		return;
	}
	struct client *client = find_client(session, (pid_t)(hello->client & INT32_MAX));
	if (!client || client->id != hello->client || client->process->pid != greeting->pid)
		return;
	if (hello->greeting == PERFROI_RING)
		handshake_serve(client);
	else
		retire_client(client);
}
