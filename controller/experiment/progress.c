#include "experiment/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define CLEAR_LINE "\r\033[K"

void progress_init(struct progress *progress, size_t trials, bool wanted)
{
	const char *terminal = getenv("TERM");
	bool shown = wanted && trials > 1 && isatty(STDERR_FILENO) &&
		     !(terminal && !strcmp(terminal, "dumb"));
	*progress = (struct progress){ .trials = trials, .started = clock_now(), .shown = shown };
}

void progress_step(struct progress *progress)
{
	static const char full[] = "########################";
	const size_t width = sizeof full - 1, done = progress->done++;
	if (!progress->shown)
		return;
	char left[48] = "";
	if (done) {
		double each = (double)(clock_now() - progress->started) / 1e9 / (double)done;
		long seconds = lround(ceil(each * (double)(progress->trials - done)));
		snprintf(left, sizeof left, ", %ld:%02ld left", seconds / 60, seconds % 60);
	}
	fprintf(stderr, CLEAR_LINE "[%-*.*s] %zu of %zu%s ", (int)width,
		(int)(width * done / progress->trials), full, done + 1, progress->trials, left);
}

void progress_finish(struct progress *progress)
{
	if (progress->shown)
		fputs(CLEAR_LINE, stderr);
}
