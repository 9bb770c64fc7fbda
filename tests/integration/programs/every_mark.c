/* Uses all of the header, in the common ground of C99 and C++11. */
#include <perfroi.h>

int main(int argc, char **argv)
{
	PERFROI_ENABLE();
	{
		PERFROI_SCOPE("a");
		PERFROI_SCOPE(argv[argc - 1]);
		PERFROI_BEGIN("b");
		PERFROI_WORK(argc);
		PERFROI_END("b");
	}
	perfroi_enable("c");
	perfroi_begin_n("d?", 1);
	perfroi_end("d");
	perfroi_disable_n("c", 1);
	PERFROI_DISABLE();
	return 0;
}
