/* tidy: -isystem/usr/include/x86_64-linux-gnu/mpi -isystem/usr/include/aarch64-linux-gnu/mpi */
/* Rank R touches 1000 (R + 1) pages. Rank 0 prints the sum, which shows that MPI still works. */
#include <mpi.h>
#include <stdio.h>

#include "fresh_pages.h"

int main(int argc, char **argv)
{
	int rank, sum;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	int pages = 1000 * (rank + 1);
	touch_fresh_pages((size_t)pages);
	MPI_Reduce(&pages, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("%d\n", sum);
	return MPI_Finalize();
}
