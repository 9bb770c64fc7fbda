#include "base/option.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

error_t option_check(struct argp_state *state, bool accepted, const struct error *error)
{
	if (!accepted)
		argp_failure(state, argp_err_exit_status, 0, "%s", text_printable(error->message));
	return 0;
}

/* The options of a parser and its children, in one table in which each long name has its own key.
 */
struct flat_options {
	ARRAY(struct argp_option) table;
	struct strings *given;
};

static void flatten(const struct argp *argp, struct flat_options *flat)
{
	constexpr int FIRST_LONG_KEY = 256;
	const struct argp_option *primary = nullptr;
	for (auto option = argp->options; option && (option->name || option->key || option->doc);
	     option++) {
		primary = primary && option->flags & OPTION_ALIAS ? primary : option;
		const bool is_short = option->key < FIRST_LONG_KEY && isgraph(option->key);
		const int key = is_short ? option->key : FIRST_LONG_KEY + (int)flat->table.count;
		if (option->name)
			*APPEND(flat->table) = (struct argp_option){ option->name, key,
								     primary->arg, primary->flags };
	}
	for (auto child = argp->children; child && child->argp; child++)
		flatten(child->argp, flat);
}

static error_t record_option(int key, char *, struct argp_state *state)
{
	const struct flat_options *flat = state->input;
	EACH(option, flat->table)
		if (option->name && option->key == key)
			strings_add(flat->given, option->name);
	return 0;
}

void option_list_given(const struct argp *argp, int argc, char **argv, struct strings *names)
{
	struct flat_options flat = { .given = names };
	flatten(argp, &flat);
	APPEND(flat.table);
	argp_parse(&(struct argp){ flat.table.items, record_option }, argc, argv,
		   ARGP_IN_ORDER | ARGP_SILENT, nullptr, &flat);
	free(flat.table.items);
}

const char *option_find_unaccepted(const struct strings *given, const char *accepted)
{
	AUTO_FREE char *padded = xasprintf(" %s ", accepted);
	EACH(name, *given) {
		AUTO_FREE char *word = xasprintf(" %s ", *name);
		if (!strstr(padded, word))
			return *name;
	}
	return nullptr;
}
