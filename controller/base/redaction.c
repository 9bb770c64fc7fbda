#include "base/redaction.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/shell.h"

#define WHITESPACE " \t\r\n"
#define SHELL_SEPARATORS WHITESPACE ";&|"

/* Scripts inside scripts, as in ssh HOST "sh -c '...'". Deeper text is only scanned. */
constexpr int MAX_SCRIPT_DEPTH = 4;
constexpr size_t MAX_SETTING_LENGTH = 5;
constexpr size_t MIN_TOKEN_LENGTH = 20;
/* Bounds the text that patterns are matched against, since fnmatch() is not linear in it. */
constexpr size_t MAX_NAME_LENGTH = 64;

static bool matches(const char *pattern, const char *text)
{
	char prefix[2 * MAX_NAME_LENGTH + 2] = "";
	memcpy(prefix, text, strnlen(text, sizeof prefix - 1));
	return !fnmatch(pattern, prefix, FNM_EXTMATCH);
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_-.", c));
}

/* A new string: "--apiKey" and "API_KEY" both give "_api_key". */
static char *normalise_name(const char *name, size_t length)
{
	char *normal = xcalloc(2 * length + 2, 1), *out = normal;
	for (size_t i = 0; i < length; i++) {
		const unsigned char c = name[i], previous = i ? name[i - 1] : '_';
		if (isalnum(c) && (!isalnum(previous) || (islower(previous) && isupper(c))))
			*out++ = '_';
		if (isalpha(c))
			*out++ = (char)tolower(c);
	}
	while (out > normal && out[-1] == '_')
		*--out = 0;
	return normal;
}

static bool is_secret(const char *name, size_t name_length, const char *value)
{
	if (!*value || text_starts_with(value + (*value == '"' || *value == '\''), REDACTED))
		return false;
	const size_t length = MIN(name_length, MAX_NAME_LENGTH);
	AUTO_FREE char *normal = normalise_name(name + name_length - length, length);
	if (matches("*_@(file|path|dir|fd|stdin|size|length|count)", normal) ||
	    matches("_@(no|skip|disable|without)_*", normal))
		return false;
	if (matches("*@(password|passwd|passphrase|secret|credential)*", normal))
		return true;
	/* The other words also name ordinary settings, as in `sort --key=2,2` and `ffmpeg -pass 1`.
	 */
	const size_t digit_count = strspn(value, "0123456789,.");
	if ((digit_count && digit_count <= MAX_SETTING_LENGTH &&
	     !isalnum((unsigned char)value[digit_count])) ||
	    matches("@(none|true|false|on|off|yes|no)", value) ||
	    matches("*_@(@(sort|primary|foreign|partition|shard|join|group|cache|start|end|min|max)_key|"
		    "@(one|two|single|multi|first|second)_pass)",
		    normal))
		return false;
	/* PWD is the shell's working directory, or a connection string's password. */
	if (name_length == strlen("PWD") && !strncmp(name, "PWD", name_length) && *value == '/')
		return false;
	/* A variable's name may end with where the secret is used, as in TOKEN_PROD. */
	const bool is_variable =
		strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") >= name_length;
	return (is_variable && matches("*_@(token|api_key)_+([a-z])", normal)) ||
	       matches("*@(token|@(api|access|auth|private|master|license)key?(s)|_key_id)",
		       normal) ||
	       matches("*_@(key|@(|db|pg|ssh|store|key|require)pass|pass@(in|out)|pw|pwd|pat|jwt|"
		       "?(master)auth|authorization|bearer|cookie|sig|signature)",
		       normal);
}

/* A copy of a text in which ranges are replaced from left to right. */
struct rewrite {
	char **text;
	const char *remainder; /* the part of `*text` that is not yet in `pieces` */
	struct strings pieces;
};

static void redact_range(struct rewrite *rewrite, const char *start, const char *end)
{
	strings_take(&rewrite->pieces, xstrndup(rewrite->remainder, start - rewrite->remainder));
	rewrite->remainder = end;
}

static void rewrite_finish(struct rewrite *rewrite)
{
	if (!rewrite->pieces.count)
		return;
	strings_add(&rewrite->pieces, rewrite->remainder);
	free(TAKE(*rewrite->text, strings_join(&rewrite->pieces, REDACTED)));
	strings_finish(&rewrite->pieces);
}

/* The password of SCHEME://USER:PASSWORD@HOST, and a token in place of an HTTP URL's user. */
static void redact_urls(char **text)
{
	CLEANUP(rewrite_finish) struct rewrite rewrite = { text, *text };
	for (const char *scheme_end, *at = *text; (scheme_end = strstr(at, "://"));) {
		at = scheme_end + strlen("://");
		size_t length = strcspn(at, "/" WHITESPACE);
		const char *colon = memchr(at, ':', length);
		/* A password may hold a slash that was not escaped; a port is only digits. */
		if (colon && colon + 1 + strspn(colon + 1, "0123456789") < at + length)
			length += strcspn(at + length, ":?" WHITESPACE);
		const char *end = memrchr(at, '@', length);
		const bool is_http =
			scheme_end - *text >= 4 && (!strncasecmp(scheme_end - 4, "http", 4) ||
						    !strncasecmp(scheme_end - 4, "ttps", 4));
		const char *start = colon && end && colon < end ? colon + 1
				    : is_http			? at
								: nullptr;
		if (start && end)
			redact_range(&rewrite, start, at = end);
	}
}

/* Connection strings that are no URLs: USER:PASSWORD@tcp(HOST) and jdbc:oracle:thin:USER/PASSWORD@.
 */
static void redact_connection_strings(char **text)
{
	static const char ORACLE_PREFIX[] = "jdbc:oracle:";
	CLEANUP(rewrite_finish) struct rewrite rewrite = { text, *text };
	for (const char *at = *text; *(at += strspn(at, WHITESPACE));) {
		const size_t length = strcspn(at, WHITESPACE);
		const char *oracle = memmem(at, length, ORACLE_PREFIX, strlen(ORACLE_PREFIX));
		const char *start = oracle ?: at;
		const char *end = oracle ? memrchr(start, '@', length - (start - at))
					 : memmem(at, length, "@tcp(", strlen("@tcp(")) ?: memmem(at, length, "@unix(", strlen("@unix("));
		const char *separator =
			end ? memchr(start, oracle ? '/' : ':', end - start) : nullptr;
		if (separator && separator + 1 < end && separator[1] != '/')
			redact_range(&rewrite, separator + 1, end);
		at += length;
	}
}

/* The length of a value, by the syntax that the character before its name suggests. */
static size_t measure_value(const char *value, char before_name)
{
	if (*value != '"' && *value != '\'')
		return strcspn(value, before_name == '?' || before_name == '&' ? "&" WHITESPACE
				      : before_name == ';'		       ? ";"
									       : WHITESPACE);
	size_t length = 1;
	while (value[length] && value[length] != *value)
		length += 1 + (value[length] == '\\' && value[length + 1]);
	return length + !!value[length];
}

enum assignment_kind {
	LEADING,     /* opens the argument, and its value is all the rest of it */
	QUOTED_NAME, /* as in JSON, whose quotes a split into shell words would lose */
	ANY_ASSIGNMENT,
};

/* NAME=VALUE, NAME: VALUE and "NAME": "VALUE". */
static void redact_assignments(char **text, enum assignment_kind kind)
{
	const bool leading = kind == LEADING;
	const char *separators = leading ? "=:?&;{,(\"'" WHITESPACE : "=:";
	CLEANUP(rewrite_finish) struct rewrite rewrite = { text, *text };
	for (const char *at = *text; (at = strpbrk(at, separators));) {
		const char *start = rewrite.remainder, *end = at, *value = ++at;
		if (*end != '=' && *end != ':')
			return;
		if (*end == ':' && (*value == ':' || *value == '/'))
			continue;
		value += *end == ':' ? strspn(value, " ") : 0;
		const bool has_quoted_name = end > start && strchr("\"'", end[-1]);
		if (kind == QUOTED_NAME && (!has_quoted_name || *value != end[-1]))
			continue;
		end -= has_quoted_name;
		const char *name = end;
		while (name > start && is_name_character(name[-1]))
			name--;
		if ((!leading && strchr(WHITESPACE, *value)) || !is_secret(name, end - name, value))
			continue;
		const size_t length =
			leading ? strlen(value) : measure_value(value, name > start ? name[-1] : 0);
		redact_range(&rewrite, value, at = value + length);
	}
}

/* Options whose letters do not say that they take a secret. */
static const struct secret_option {
	const char *programs, *option;
	bool attached; /* the value follows only in the same argument */
	bool has_user; /* the value is USER:PASSWORD */
} secret_options[] = {
	{ "@(mysql*|mariadb*|7z?([ar])|?(un)rar)", "-p", .attached = true },
	{ "@(sshpass|mongo*|login|az)", "-p" },
	{ "@(redis|valkey|keydb)-*", "-a" },
	{ "memtier_benchmark", "-a" },
	{ "ldap*", "-w" },
	{ "@(?(un)zip|sqlcmd|mosquitto_?ub|ipmitool)", "-P" },
	{ "curl", "-u", .has_user = true },
	{ "curl", "-U", .has_user = true },
	{ "curl", "--user", .has_user = true },
	{ "curl", "--proxy-user", .has_user = true },
	{ "ab", "-A", .has_user = true },
};

/* Where the secret starts in `argument`, if it is the value of `option`; else a null pointer. */
static const char *find_option_value(const struct secret_option *option, const char *previous,
				     const char *argument)
{
	const char *value = nullptr;
	const bool is_long = option->option[1] == '-';
	const size_t length = strlen(option->option);
	/* Flags may come before a short option's letter, as in `curl -su USER:PASSWORD`. */
	const bool is_last_flag = option->has_user && !is_long &&
				  matches("-+([a-zA-Z])", previous) &&
				  strchr(previous, 0)[-1] == option->option[1];
	if (!option->attached && (is_last_flag || !strcmp(previous, option->option)))
		value = argument;
	else if (text_starts_with(argument, option->option) &&
		 (!is_long || argument[length] == '='))
		value = argument + length;
	if (value && option->has_user)
		value = strchr(value, ':') ? strchr(value, ':') + 1 : nullptr;
	return value && *value ? value : nullptr;
}

static bool is_secret_argument(const char *previous, const char *argument)
{
	size_t length = 0;
	while (is_name_character(previous[length]))
		length++;
	if (*previous == '-' && !previous[length] && !text_starts_with(argument, "--") &&
	    is_secret(previous, length, argument))
		return true;
	return !strcmp(previous, "Bearer") ||
	       (strlen(argument) >= MIN_TOKEN_LENGTH && !strchr(argument, '/') &&
		matches("@(gh[opsu]_|github_pat_|glpat-|xox[abps]-|sk-*[A-Z0-9]|sk_live_|AKIA|eyJ)*",
			argument));
}

static void redact_arguments(struct strings *arguments, int depth);

/* Appends the shell word at `*at` without its quotes, and moves past it. */
static void read_shell_word(const char **at, struct strings *words)
{
	ARRAY(char) word = {};
	for (char quote = 0; **at && (quote || !strchr(SHELL_SEPARATORS, **at)); ++*at) {
		if (quote ? **at == quote : **at == '"' || **at == '\'') {
			quote = quote ? 0 : **at;
			continue;
		}
		const bool is_escaped = **at == '\\' && quote != '\'' && (*at)[1];
		*at += is_escaped;
		if (!is_escaped || **at != '\n')
			*APPEND(word) = **at;
	}
	*APPEND(word) = 0;
	strings_take(words, word.items);
}

/* Rewrites only the words that hold a secret. */
static void redact_script(char **script, int depth)
{
	CLEANUP(strings_finish) struct strings pieces = {}, words = {}, original = {};
	for (const char *at = *script; *at;) {
		const char *start = at + strspn(at, SHELL_SEPARATORS);
		while (text_starts_with(start, "\\\n"))
			start += 1 + strspn(start + 1, SHELL_SEPARATORS);
		strings_take(&pieces, xstrndup(at, start - at));
		at = start;
		read_shell_word(&at, &words);
		strings_take(&pieces, xstrndup(start, at - start));
		strings_add(&original, words.items[words.count - 1]);
	}
	redact_arguments(&words, depth + 1);
	for (size_t i = 0; i < original.count; i++)
		if (strcmp(words.items[i], original.items[i]) != 0)
			free(TAKE(pieces.items[2 * i + 1],
				  shell_line(&(struct strings){ &words.items[i], 1 })));
	free(TAKE(*script, strings_join(&pieces, "")));
}

static void redact_text(char **text, bool is_script, int depth)
{
	redact_urls(text);
	if (!is_script)
		redact_assignments(text, LEADING);
	redact_assignments(text, QUOTED_NAME);
	if (depth < MAX_SCRIPT_DEPTH && (is_script || strpbrk(*text, WHITESPACE)))
		redact_script(text, depth);
	redact_connection_strings(text);
	redact_assignments(text, ANY_ASSIGNMENT);
}

static void redact_arguments(struct strings *arguments, int depth)
{
	bool applies[LENGTH(secret_options)] = {};
	for (size_t i = 0; i < arguments->count; i++) {
		char **argument = &arguments->items[i];
		const char *previous = i ? argument[-1] : "";
		const char *secret = is_secret_argument(previous, *argument) ? *argument : nullptr;
		for (size_t row = 0; row < LENGTH(secret_options); row++) {
			if (applies[row] && !secret)
				secret = find_option_value(&secret_options[row], previous,
							   *argument);
			applies[row] |= matches(secret_options[row].programs, basename(*argument));
		}
		if (secret)
			free(TAKE(*argument, xasprintf("%.*s" REDACTED, (int)(secret - *argument),
						       *argument)));
		else
			redact_text(argument,
				    i >= 2 && matches("-*([a-z])c", previous) &&
					    matches("@(*sh|python*)", basename(argument[-2])),
				    depth);
	}
}

void redact_command(struct strings *command)
{
	const char *setting = getenv("PERFROI_REDACT");
	if (!setting || strcmp(setting, "0") != 0)
		redact_arguments(command, 0);
}

char *redact_command_line(const char *line)
{
	CLEANUP(strings_finish) struct strings script = {};
	record_command(&script, (char *[]){ "sh", "-c", (char *)line, nullptr });
	return xstrdup(script.items[2]);
}

void record_command(struct strings *recorded, char *const *arguments)
{
	strings_finish(recorded);
	for (; arguments && *arguments; arguments++)
		strings_add(recorded, *arguments);
	redact_command(recorded);
}
