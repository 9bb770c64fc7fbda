/* Whatever a thread writes in its block, the session collects it into a result that can be read.
 *
 * The input is a list of edits to a sound block, so that it outlives changes to the layout. */
#include <perfroi_fold.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "results/json.h"
#include "results/since.h"
#include "session/state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum action { SET, ADD, POINT, COPY, ASK, SNAPSHOT, ACTIONS };
enum { MOST_EDITS = 64, NODES = 6 };

struct __attribute__((packed)) edit {
	uint8_t action;
	uint16_t word;
	uint32_t value;
};

static const struct plan *plan_once(void)
{
	static struct events events;
	static const struct plan_options options;
	static struct plan plan;
	struct error error = { 0 };
	if (!events.count && !(events_parse(&events, "page-faults,task-clock", &error) &&
			       plan_init(&plan, &events, &options, &error)))
		abort();
	return &plan;
}

static void greet(struct session *session, uint32_t kind)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		abort();
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	struct greeting greeting = { { PERFROI_MAGIC, PERFROI_PROTOCOL_VERSION, kind },
				     getpid(),
				     getpid(),
				     .connection = ours,
				     .pulse = theirs };
	session_greet(session, &greeting);
}

static uint32_t add_node(struct perfroi_block *block, uint32_t parent, uint32_t scope,
			 const char *name, uint32_t columns)
{
	uint32_t offset =
		perfroi_allocate(block, sizeof(struct perfroi_node) + columns * sizeof(uint64_t));
	uint32_t text = perfroi_allocate(block, strlen(name) + 1);
	memcpy(PERFROI_AT(char, block, text), name, strlen(name) + 1);
	*PERFROI_AT(struct perfroi_node, block, offset) =
		(struct perfroi_node){ .parent = parent,
				       .scope = scope,
				       .name = text,
				       .length = strlen(name),
				       .older = block->newest };
	return block->newest = offset;
}

static void add_calls(struct perfroi_block *block, uint32_t node, uint64_t calls, uint32_t columns)
{
	for (uint64_t call = 0; call < calls; call++) {
		for (uint32_t c = 0; c < columns; c++)
			block->last[c] = c == 1 ? call % 3 : 1000 + call;
		perfroi_fold(block, PERFROI_AT(struct perfroi_node, block, node), columns);
	}
}

static void fill(struct perfroi_block *block, const struct plan *plan, uint32_t nodes[NODES])
{
	uint32_t columns = plan->columns[SCOPE_THREAD], room = plan->columns[SCOPE_PROCESS];
	block->used = sizeof *block;
	nodes[0] = add_node(block, PERFROI_ROOT, PERFROI_THREAD, PERFROI_CALIBRATION, room);
	nodes[1] = add_node(block, nodes[0], PERFROI_THREAD, PERFROI_CALIBRATION, room);
	nodes[2] = add_node(block, PERFROI_ROOT, PERFROI_PROCESS, "whole", room);
	nodes[3] = add_node(block, nodes[2], PERFROI_THREAD, "few", room);
	nodes[4] = add_node(block, nodes[3], PERFROI_THREAD, "many", room);
	nodes[5] = add_node(block, nodes[4], PERFROI_PROCESS, "inner", room);
	add_calls(block, nodes[0], PERFROI_CALIBRATION_ROUNDS, columns);
	add_calls(block, nodes[1], (uint64_t)PERFROI_CALIBRATION_ROUNDS * PERFROI_CALIBRATION_PAIRS,
		  columns);
	add_calls(block, nodes[3], 5, columns);
	add_calls(block, nodes[4], 50, columns);
	PERFROI_AT(struct perfroi_node, block, nodes[3])->state = PERFROI_COUNTING;
}

static void check_readable(const struct result *result, struct result *again)
{
	struct error error = { 0 };
	AUTO_FREE char *text = NULL;
	size_t length;
	AUTO_FCLOSE FILE *out = open_memstream(&text, &length);
	if (!result_write(result, out, &error) || !result_parse(again, text, length, &error)) {
		fprintf(stderr, "%s\n", error.message);
		abort();
	}
}

static void apply(struct client *client, const struct edit *edit, const uint32_t nodes[NODES],
		  uint32_t words, struct result *snapshot)
{
	struct perfroi_block *block = client->block.shared;
	uint32_t *all = (uint32_t *)block, *word = all + edit->word % words;
	switch (edit->action % ACTIONS) {
	case SET:
		*word = edit->value;
		break;
	case ADD:
		*word += (uint32_t)(int8_t)edit->value;
		break;
	case POINT:
		*word = nodes[edit->value % NODES];
		break;
	case COPY:
		*word = all[edit->value % words];
		break;
	case ASK:
		block->handshake.verb = edit->word % 4;
		block->handshake.node = edit->value < NODES ? nodes[edit->value] : edit->value;
		block->handshake.asked++;
		handshake_serve(client);
		break;
	default:
		result_finish(snapshot);
		session_snapshot(client->session, snapshot);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct event_base *base;
	CLEANUP(result_finish) struct result snapshot = { 0 }, result = { 0 };
	CLEANUP(result_finish) struct result earlier = { 0 }, later = { 0 };
	struct session_options options = { plan_once() };
	uint32_t nodes[NODES];
	base = base ?: event_base_new();
	struct session *session =
		must(session_create(base, &options, "", 0, TREE_NOW, &(struct error){ 0 }));
	session_start(session);
	greet(session, PERFROI_JOIN_PROCESS);
	struct client *client = must(find_client(session, getpid()));
	fill(client->block.shared, options.plan, nodes);

	uint32_t words = client->block.shared->used / sizeof(uint32_t);
	for (size_t i = 0; i < size / sizeof(struct edit) && i < MOST_EDITS; i++)
		apply(client, (const struct edit *)data + i, nodes, words, &snapshot);
	session_end(session, &result);
	session_destroy(session);
	if (size < sizeof(struct edit) && result.regions.count != 2)
		abort();
	check_readable(&result, &later);
	if (snapshot.source) {
		check_readable(&snapshot, &earlier);
		result_since(&later, &earlier);
		result_finish(&earlier);
		check_readable(&later, &earlier);
	}
	return 0;
}
