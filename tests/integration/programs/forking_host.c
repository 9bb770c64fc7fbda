/* Forks after it and its library have both joined. The child marks in both if told to, and exits.
 */
#include <perfroi.h>
#include <sys/wait.h>

#include "oracle.h"

void library_work(volatile char **next);

static void mark_in_both(void)
{
	volatile char *next = fresh_pages(3);
	PERFROI_BEGIN("host");
	PERFROI_END("host");
	library_work(&next);
}

int main(int argc, char **argv)
{
	int status = 0;
	mark_in_both();
	if (fork())
		wait(&status);
	else if (argc > 1 && *argv[1] == '1')
		mark_in_both();
	return status != 0;
}
