/* sim_walk BYTES STRIDE: touches memory in rounds, each a region: a store, and then two loads. */
#include <perfroi.h>
#include <stdlib.h>

static __attribute__((noinline)) void walk(const char *name, volatile char *at, size_t bytes,
					   size_t stride)
{
	volatile char *end = at + bytes;
	if (*name == 's') {
		PERFROI_BEGIN("store");
		for (; at < end; at += stride)
			*at = 1;
		PERFROI_END("store");
	} else {
		PERFROI_BEGIN("load");
		for (; at < end; at += stride)
			(void)*at;
		PERFROI_END("load");
	}
}

int main(int argc, char **argv)
{
	typedef char wide __attribute__((vector_size(16)));
	size_t bytes = strtoul(argv[argc - 2], NULL, 0), stride = strtoul(argv[argc - 1], NULL, 0);
	char *memory;
	if (posix_memalign((void **)&memory, 1 << 21, bytes + 4096))
		return 1;
	walk("store", memory, bytes, stride);
	walk("load", memory, bytes, stride);
	PERFROI_BEGIN("wide");
	for (volatile wide *at = (wide *)memory; at < (wide *)memory + 100; at++)
		*at = (wide){ 0 };
	PERFROI_END("wide");
	free(memory);
	return 0;
}
