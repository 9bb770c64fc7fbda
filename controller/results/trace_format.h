/* What the trace's writer and reader agree on. Numbers are LEB128, and a text is a length and
 * bytes. */
#pragma once

/* The first line, with the id that the result has in this setting. */
#define TRACE_HEADER "perfroi trace 1 %s\n"
#define TRACE_ID "trace_id"

/* A record starts with this, or with the number of the track whose call it is. */
enum { TRACE_NEW_TRACK = 0 };
