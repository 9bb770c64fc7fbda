/* Parses a result file. Long lists go through jansson an item at a time, because its values for a
 * whole file would take ten times the file's size. */
#include <stdlib.h>
#include <string.h>

#include "base/input_files.h"
#include "base/utf8.h"
#include "results/json.h"
#include "results/json_ahead.h"
#include "results/json_arena.h"
#include "results/json_reader.h"
#include "results/trace.h"

struct parser {
	const char *start, *at, *end;
	struct obstack *arena; /* in use, but while the reader is at work */
	struct reader reader;
	bool head_taken;
};

/* The document, or its total, a point or a region, while its members are parsed. */
struct object {
	json_t *members;
	enum entry_kind kind;
	struct region *region; /* once it is known which one the members describe */
};

/* A list of an entry's threads or runs or, with no owner, of entries of one kind. */
struct list {
	struct reader *reader;
	void (*take)(struct reader *reader, json_t *item, struct region *region);
	struct region *owner;
	enum entry_kind kind;
};

/* Parses the value of a member. A list that it has streamed becomes null. */
typedef json_t *value_parser(struct parser *parser, struct object *object, const char *key);

/* Calls the reader, whose own values outlive those that it reads, and says whether all is well. */
#define READ(parser, call)                                                                         \
	(arena_use(NULL), (call), arena_use((parser)->arena), !(parser)->reader.failed)

static bool is_space(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static void skip_space(struct parser *parser)
{
	while (parser->at < parser->end && is_space(*parser->at))
		parser->at++;
}

static bool accept(struct parser *parser, char c)
{
	skip_space(parser);
	if (parser->at == parser->end || *parser->at != c)
		return false;
	parser->at++;
	return true;
}

static size_t line_of(const struct parser *parser)
{
	size_t line = 1;
	for (const char *c = parser->start; c + 1 < parser->at; c++)
		line += *c == '\n';
	return line;
}

/* `closed` is for a fault at the brace that ends a whole file. */
static bool bad_syntax(struct parser *parser, const char *cause, bool closed)
{
	size_t line = line_of(parser);
	skip_space(parser);
	if (parser->at == parser->end && !closed)
		return fail(parser->reader.error,
			    "it is cut short: it ends in line %zu, before the result does", line);
	return fail(parser->reader.error, "line %zu is not valid JSON: %s", line, cause);
}

static json_t *parse_value(struct parser *parser)
{
	json_error_t fault;
	size_t left = (size_t)(parser->end - parser->at);
	json_t *value = json_loadb(parser->at, left, PARSE_ONE_VALUE, &fault);
	parser->at += (size_t)fault.position < left ? (size_t)fault.position : left;
	if (!value)
		bad_syntax(parser, fault.text,
			   parser->at[-1] == '}' &&
				   json_error_code(&fault) != json_error_premature_end_of_input);
	return value;
}

static bool parse_member(struct parser *parser, struct object *object, value_parser *parse)
{
	json_t *string = parse_value(parser);
	const char *key = json_string_value(string);
	if (!string)
		return false;
	if (!key || !accept(parser, ':'))
		return bad_syntax(parser, "a name and ':' expected", false);
	if (json_object_get(object->members, key))
		return bad_syntax(parser, "duplicate object key", false);
	json_t *value = parse(parser, object, key);
	return value && !json_object_set_new_nocheck(object->members, key, value);
}

/* What follows an opening brace. */
static bool parse_members(struct parser *parser, struct object *object, value_parser *parse)
{
	for (object->members = json_object(); !accept(parser, '}');) {
		if (json_object_size(object->members) && !accept(parser, ','))
			return bad_syntax(parser, "',' or '}' expected", false);
		if (!parse_member(parser, object, parse))
			return false;
	}
	return true;
}

static bool take_item(json_t *item, void *context)
{
	const struct list *list = context;
	struct region *region = list->owner ?: reader_add_entry(list->reader, item, list->kind);
	if (region)
		list->take(list->reader, item, region);
	return !list->reader->failed;
}

/* What follows an opening bracket. Each item's values are dropped before the next is parsed. */
static json_t *stream(struct parser *parser, struct list *list,
		      bool (*parse_item)(struct parser *, struct list *))
{
	if (accept(parser, ']'))
		return json_null();
	const char *alone_since = parser->at;
	do {
		const char *start = parser->at;
		void *mark = arena_mark(parser->arena);
		if (!parse_item(parser, list))
			return NULL;
		arena_release(parser->arena, mark);
		if (parser->at - alone_since < AHEAD_WINDOW || parser->at - start > AHEAD_WINDOW)
			continue;
		if (!READ(parser,
			  parser->at = parse_ahead(parser->at, parser->end, take_item, list)))
			return NULL;
		alone_since = parser->at;
	} while (accept(parser, ','));
	if (accept(parser, ']'))
		return json_null();
	bad_syntax(parser, "',' or ']' expected", false);
	return NULL;
}

static bool parse_whole(struct parser *parser, struct list *list)
{
	json_t *item = parse_value(parser);
	return item && READ(parser, take_item(item, list));
}

static bool has(const struct object *object, const char *key)
{
	return json_object_get(object->members, key);
}

static bool is_identified(const struct object *entry)
{
	return entry->kind == ENTRY_TOTAL ||
	       (has(entry, "params") &&
		(entry->kind == ENTRY_POINT ||
		 (has(entry, "path") && has(entry, "scope") && has(entry, "name"))));
}

static bool identify(struct parser *parser, struct object *entry)
{
	return entry->region || READ(parser, entry->region = reader_add_entry(
						     &parser->reader, entry->members, entry->kind));
}

static json_t *parse_in_entry(struct parser *parser, struct object *entry, const char *key)
{
	bool parts = !strcmp(key, "threads"), runs = !strcmp(key, "runs");
	if (!(parts || runs) || !is_identified(entry) || !accept(parser, '['))
		return parse_value(parser);
	if (!identify(parser, entry))
		return NULL;
	struct list list = { &parser->reader, parts ? reader_take_part : reader_take_run,
			     entry->region };
	return stream(parser, &list, parse_whole);
}

static bool parse_entry(struct parser *parser, struct object *entry)
{
	if (accept(parser, '{'))
		return parse_members(parser, entry, parse_in_entry);
	return (entry->members = parse_value(parser));
}

static bool parse_listed(struct parser *parser, struct list *list)
{
	struct object entry = { .kind = list->kind };
	return parse_entry(parser, &entry) && identify(parser, &entry) &&
	       READ(parser, reader_take_entry(&parser->reader, entry.members, entry.region));
}

static bool take_head(struct parser *parser, const struct object *document)
{
	return TAKE(parser->head_taken, true) ||
	       READ(parser, reader_take_head(&parser->reader, document->members));
}

static json_t *parse_in_document(struct parser *parser, struct object *document, const char *key)
{
	struct object entry = { .kind = !strcmp(key, "regions")	 ? ENTRY_REGION
					: !strcmp(key, "points") ? ENTRY_POINT
								 : ENTRY_TOTAL };
	if (!has(document, "format") || !has(document, "version") || !has(document, "events"))
		return parse_value(parser);
	if (!strcmp(key, "total"))
		return take_head(parser, document) && parse_entry(parser, &entry) ? entry.members
										  : NULL;
	if (entry.kind == ENTRY_TOTAL || !accept(parser, '['))
		return parse_value(parser);
	struct list list = { &parser->reader, reader_take_entry, .kind = entry.kind };
	return take_head(parser, document) ? stream(parser, &list, parse_listed) : NULL;
}

bool result_parse(struct result *result, const char *text, size_t size, struct error *error)
{
	json_auto_t *events = must(json_object());
	json_auto_t *redacted_commands = json_object(), *command_labels = json_object();
	CLEANUP(arena_finish) struct obstack arena;
	arena_init(&arena);
	arena_use(&arena);
	struct object document = { 0 };
	struct parser parser = {
		.start = text,
		.at = text + utf8_mark_size(text, size),
		.end = text + size,
		.arena = &arena,
		.reader = { result, events, redacted_commands, command_labels,
			    .most_counters = size + (1 << 18), .error = error },
	};
	if (!accept(&parser, '{'))
		return fail(
			error,
			parser.at == parser.end
				? "it is empty"
				: "it is not a perfroi result, which is a JSON object in UTF-8; 'perfroi import' reads simulators' files");
	if (!parse_members(&parser, &document, parse_in_document) || !take_head(&parser, &document))
		return false;
	skip_space(&parser);
	if (parser.at != parser.end)
		return bad_syntax(&parser, "more follows the end of the result", false);
	return READ(&parser, reader_take_rest(&parser.reader, document.members));
}

bool result_load(struct result *result, const char *path, struct error *error)
{
	bool piped = !strcmp(path, "-");
	AUTO_FCLOSE FILE *file = piped ? NULL : fopen(path, "re");
	FILE *in = piped ? stdin : file;
	const char *name = piped ? "standard input" : path;
	AUTO_FREE char *text = NULL;
	ssize_t size = in ? getdelim(&text, &(size_t){ 0 }, 0, in) : -1;
	if (size < 0 && (!in || !feof(in)))
		return fail(error, "cannot read %s: %m", name);
	return result_parse(result, size < 0 ? "" : text, size < 0 ? 0 : (size_t)size, error) ||
	       fail(error, "cannot read %s: %s", name, error->message);
}

bool result_read(struct result *result, const char *path, struct error *error)
{
	input_files_add(path);
	if (!result_load(result, path, error))
		return false;
	for (int replaced = 0; result->trace && replaced < 2; replaced++) {
		AUTO_FREE char *trace = trace_get_path(result, path, replaced);
		input_files_add(trace);
	}
	return true;
}
