/* cc -O2 -I target -I protocol examples/matrix.c -o matrix && perfroi run -- ./matrix */
#include <perfroi.h>
#include <stdio.h>

enum { N = 512 };

static double matrix[N][N];

int main(void)
{
	double sum = 0;

	PERFROI_ENABLE("fill");
	for (int i = 0; i < N; i++) {
		PERFROI_BEGIN("row");
		for (int j = 0; j < N; j++)
			matrix[i][j] = i + j;
		PERFROI_WORK(N);
		PERFROI_END("row");
	}
	PERFROI_DISABLE("fill");

	PERFROI_ENABLE("sum by columns");
	for (int j = 0; j < N; j++)
		for (int i = 0; i < N; i++)
			sum += matrix[i][j];
	PERFROI_WORK(N * N);
	PERFROI_DISABLE("sum by columns");

	printf("%.0f\n", sum);
	return 0;
}
