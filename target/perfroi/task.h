/* What a task carries from one thread to the next. */
#ifndef PERFROI_TASK_H
#define PERFROI_TASK_H

#include <stdint.h>

enum { PERFROI_CONTEXT_WORDS = 247 };

/* The caller owns it, starts it as zeroes, and may move it. Its 2,048 bytes are private. */
struct perfroi_context {
	uint64_t simulator[4];		 /* first, where a marker points */
	uint64_t resumed_on;		 /* the thread, while the task runs */
	uint32_t floor, floor_uncounted; /* what was open there before it */
	uint32_t levels, uncounted; /* suspended regions that are in `words`, and that are not */
	uint32_t era, columns, base_length, reserved;
	uint64_t words[PERFROI_CONTEXT_WORDS];
};

enum perfroi_task_operation { PERFROI_SUSPEND, PERFROI_RESUME, PERFROI_CAPTURE, PERFROI_ADOPT };

#endif
