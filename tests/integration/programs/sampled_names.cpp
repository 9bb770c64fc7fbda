// A function that has a mangled name and takes 100 page faults.
#include "oracle.h"

namespace grid
{
template <typename Cell> __attribute__((noinline)) void fill(Cell *cells, long count)
{
	for (long i = 0; i < count; i++)
		cells[i * PAGE] = 1;
}
} // namespace grid

int main(int argc, char **)
{
	grid::fill(fresh_pages(100), 100 * argc);
}
