#include <criterion/criterion.h>
#include <string.h>

#include "base/redaction.h"
#include "base/shell.h"
#include "seeded.h"

/* Arguments are separated by ^, and % stands for the secret. */
static const char *const secret_forms[] = {
	"env^PASSWORD=%^./app",
	"env^PGPASSWORD=%^psql",
	"env^MYSQL_PWD=%^mysql",
	"env^AWS_SECRET_ACCESS_KEY=%^aws",
	"env^GITHUB_TOKEN=%^gh",
	"env^db_password_2=%^app",
	"app^--password=%",
	"app^--password^%",
	"app^--api-key^%",
	"app^--apiKey=%",
	"app^-token^%",
	"redis-server^--requirepass^%",
	"java^-Dspring.datasource.password=%^-jar^a.jar",
	"docker^run^--env=DB_PASS=%^image",
	"app^postgres://user:%@host:5432/db",
	"app^--url=redis://:%@host",
	"git^clone^https://%@host/repo",
	"app^https://host/path?a=1&access_token=%&b=2",
	"psql^host=h password=% dbname=d",
	"app^Server=h;Pwd=%;Database=d",
	"curl^-H^Authorization: %",
	"curl^-H^X-Api-Key: %",
	"curl^-u^user:%^host",
	"curl^-su^user:%^host",
	"curl^--user=user:%^host",
	"env^TOKEN_PROD=%^app",
	"app^user:%@tcp(host)/db",
	"app^jdbc:oracle:thin:user/%@host",
	"mysql^-uroot^-p%",
	"sudo^/usr/bin/redis-cli^-a^%^ping",
	"sshpass^-p^%^ssh^host",
	"docker^login^-p^%",
	"openssl^enc^-passin^%",
};

static const char *const plain_commands[] = {
	"env^PWD=/home^OLDPWD=/^./app",
	"sort^--key=2,2^file",
	"ffmpeg^-pass^1",
	"app^--sort-key^name^--max-key^10000000^--two-pass^in.y4m^--skip-auth^input^--auth=none",
	"app^sk-learn-benchmark-large-dataset.csv^TOKEN_FILE=token^--token-type=word",
	"app^--max-tokens^100000^--keys=1000000^--key-size=4096^--monkey=a^--bypass=all",
	"app^--password-file^/run/secrets/db^--no-password^input",
	"app^--password^--verbose",
	"docker^run^-p^8080:80^image",
	"mysql^-p^database",
	"git^clone^ssh://git@host/repo",
	"curl^http://host:8080/a@b?c=d",
	"sh^-c^a='x y';  b \"$a\" | c",
	"app^std::key::get^PASSWORD=",
};

static void split_command(struct strings *command, const char *form, const char *secret)
{
	AUTO_FREE char *text = text_replace(form, "%", secret);
	strings_split(command, text, "^");
}

static char *redact_form(const char *form, const char *secret)
{
	CLEANUP(strings_finish) struct strings command = {};
	split_command(&command, form, secret);
	redact_command(&command);
	return strings_join(&command, "^");
}

Test(redaction, replaces_the_secret_and_nothing_else)
{
	for (size_t i = 0; i < LENGTH(secret_forms); i++) {
		AUTO_FREE char *expected = text_replace(secret_forms[i], "%", REDACTED);
		AUTO_FREE char *actual = redact_form(secret_forms[i], "x");
		cr_expect_str_eq(actual, expected);
	}
}

Test(redaction, leaves_other_arguments_alone)
{
	for (size_t i = 0; i < LENGTH(plain_commands); i++) {
		AUTO_FREE char *actual = redact_form(plain_commands[i], "");
		cr_expect_str_eq(actual, plain_commands[i]);
	}
}

Test(redaction, takes_all_of_a_value_that_has_spaces_or_punctuation)
{
	static const char *const cases[][2] = {
		{ "env^PASSWORD=a b;c&d^app", "env^PASSWORD=REDACTED^app" },
		{ "sh^-c^PASSWORD='a b' app; c --token \"d e\"",
		  "sh^-c^PASSWORD=REDACTED app; c --token REDACTED" },
		{ "app^postgres://u:a@b/c@host/db", "app^postgres://u:REDACTED@host/db" },
		{ "app^postgres://u:a/b@host/db", "app^postgres://u:REDACTED@host/db" },
		{ "app^{\"user\": \"u\", \"password\": \"a \\\" b\"}",
		  "app^{\"user\": \"u\", \"password\": REDACTED}" },
		{ "app^{\"password\":\"a\",\"n\":1}", "app^{\"password\":REDACTED,\"n\":1}" },
		{ "app^{\"password\":\"a b\",\"n\":1}", "app^{\"password\":REDACTED,\"n\":1}" },
		{ "sh^-c^app --password \\\n a\\\nb c", "sh^-c^app --password \\\n REDACTED c" },
		{ "app^ghp_0123456789abcdefghijkl", "app^REDACTED" },
	};
	for (size_t i = 0; i < LENGTH(cases); i++) {
		AUTO_FREE char *actual = redact_form(cases[i][0], "");
		cr_expect_str_eq(actual, cases[i][1]);
	}
}

Test(redaction, no_secret_survives_in_scripts_inside_scripts_and_a_second_pass_changes_nothing)
{
	struct seeded seeded = { { 13 } };
	for (int round = 0; round < 2000; round++) {
		CLEANUP(strings_finish) struct strings command = {};
		AUTO_FREE char *secret = xasprintf("Zq%cQz", "a0_-.+!$~"[seeded_below(&seeded, 9)]);
		split_command(&command, secret_forms[seeded_below(&seeded, LENGTH(secret_forms))],
			      secret);
		for (uint64_t depth = seeded_below(&seeded, 4); depth; depth--) {
			AUTO_FREE char *line = shell_line(&command);
			strings_finish(&command);
			strings_split(&command, seeded_below(&seeded, 2) ? "bash -ec" : "ssh host",
				      " ");
			strings_take(&command,
				     xasprintf(seeded_below(&seeded, 2) ? "cd /; %s && ls" : "%s",
					       line));
		}
		AUTO_FREE char *original = shell_line(&command);
		redact_command(&command);
		AUTO_FREE char *once = shell_line(&command);
		redact_command(&command);
		AUTO_FREE char *twice = shell_line(&command);
		cr_assert(!strstr(once, "Zq") && !strstr(once, "Qz"), "%s gave %s", original, once);
		cr_assert_str_eq(once, twice);
	}
}
