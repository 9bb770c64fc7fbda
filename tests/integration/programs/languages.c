/* The C side of the tests of other languages: exact page faults, and a region around a callback. */
#include <link.h>
#include <perfroi.h>

#include "oracle.h"

static volatile char *pages;

size_t prepare(void);
void fault(long count);
void inside_c(void (*callback)(void));

/* Maps the program's own code and constants now, in whichever language. */
static int map_in(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++)
		for (size_t at = 0; part->p_type == PT_LOAD && at < part->p_filesz; at += PAGE / 2)
			(void)*(const volatile char *)(object->dlpi_addr + part->p_vaddr + at);
	return 1;
}

/* Gives the size of a context. */
size_t prepare(void)
{
	volatile char stack[1 << 16];
	for (size_t i = 0; i < sizeof stack; i += 512)
		stack[i] = 0;
	dl_iterate_phdr(map_in, NULL);
	pages = fresh_pages(1 << 16);
	return sizeof(struct perfroi_context);
}

/* Threads call this at once, so each takes pages of its own first. */
void fault(long count)
{
	volatile char *own = __atomic_fetch_add(&pages, count * PAGE, __ATOMIC_RELAXED);
	touch(&own, count);
}

void inside_c(void (*callback)(void))
{
	PERFROI_SCOPE("c");
	fault(3);
	callback();
}
