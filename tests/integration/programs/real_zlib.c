/* Compresses the file "input" to "input.gz" with zlib, a chunk at a time. */
#include <perfroi.h>
#include <stdio.h>
#include <zlib.h>

int main(void)
{
	static char chunk[1 << 16];
	FILE *in = fopen("input", "rb");
	gzFile out = gzopen("input.gz", "wb");
	if (!in || !out)
		return 1;
	PERFROI_ENABLE("compress");
	for (size_t size; (size = fread(chunk, 1, sizeof chunk, in));) {
		PERFROI_SCOPE("chunk");
		size_t written = gzfwrite(chunk, 1, size, out);
		PERFROI_WORK(written);
	}
	int status = gzclose(out);
	PERFROI_DISABLE("compress");
	return status | fclose(in);
}
