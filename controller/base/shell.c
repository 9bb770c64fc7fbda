#include "base/shell.h"

#include <string.h>

char *shell_line(const struct strings *command)
{
	CLEANUP(strings_finish) struct strings words = { 0 };
	EACH(word, *command) {
		bool plain = **word && !strpbrk(*word, " \t\n'\"\\`$&|;<>()*?[#~!");
		AUTO_FREE char *inside = text_replace(*word, "'", "'\\''");
		strings_take(&words, xasprintf(plain ? "%s" : "'%s'", inside));
	}
	return strings_join(&words, " ");
}
