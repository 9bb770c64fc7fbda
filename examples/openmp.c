/* cc -O2 -fopenmp -I target -I protocol examples/openmp.c -o openmp && perfroi run -- ./openmp
 *
 * Every thread's rows appear under the phase that started them. */
#include <perfroi.h>
#include <stdio.h>
#include <sys/mman.h>

enum { ROWS = 256, COLUMNS = 8192 };

static void set_rows(double (*matrix)[COLUMNS], double slope)
{
	struct perfroi_context phase = { 0 };
	perfroi_capture(&phase);
#pragma omp parallel
	{
		perfroi_adopt(&phase);
#pragma omp for
		for (int row = 0; row < ROWS; row++) {
			PERFROI_SCOPE("row");
			for (int column = 0; column < COLUMNS; column++)
				matrix[row][column] = slope * row + column;
		}
		perfroi_adopt(NULL);
	}
}

int main(void)
{
	double (*matrix)[COLUMNS] = mmap(NULL, ROWS * sizeof *matrix, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	PERFROI_ENABLE("first touch");
	set_rows(matrix, 1);
	PERFROI_DISABLE("first touch");
	PERFROI_ENABLE("again");
	set_rows(matrix, 2);
	PERFROI_DISABLE("again");
	printf("%.0f\n", matrix[ROWS - 1][COLUMNS - 1]);
}
