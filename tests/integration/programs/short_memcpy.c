/* Preloaded, this is a memcpy that drops the last byte of a copy of 8,000. */
#include <string.h>

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size - (size == 8000); i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}
