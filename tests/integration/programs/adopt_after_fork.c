/* A forked child adopts a path that its parent captured. */
#include <perfroi.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	static struct perfroi_context context;
	perfroi_begin("parent");
	perfroi_capture(&context);
	const pid_t child = fork();
	if (child == 0) {
		perfroi_adopt(&context);
		perfroi_begin("child");
		perfroi_end("child");
		perfroi_adopt(NULL);
		exit(0);
	}
	waitpid(child, NULL, 0);
	perfroi_end("parent");
}
