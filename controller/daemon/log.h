/* The daemon's messages, on standard error. */
#pragma once

/* One line, which is dropped rather than waited for if nobody reads. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
