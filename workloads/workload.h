/* What a workload is. Nothing here needs a C library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)

enum { PAGES_AUTO, PAGES_SMALL, PAGES_HUGE };
enum { ORDER_RANDOM, ORDER_STRIDED };
enum { ACCESS_READ, ACCESS_LINES, ACCESS_WRITE, ACCESS_STREAM };

/* One member for each option of any workload; options.c says what they mean. */
struct settings {
	uint64_t trials, size, stride, pages, block;
	uint64_t lines, loads, order, skew;
	uint64_t access, passes, threads;
	uint64_t length, source_offset, dest_offset;
	uint64_t count, rows;
	const char *kernel, *vector;
};

struct workload {
	const char *name, *summary;
	const char *details; /* for --help: its regions, and an example */
	const char *options; /* the names of those that it takes */
	struct settings defaults;
	/* Fails if the settings contradict each other, or if the work came out wrong. */
	bool (*run)(const struct settings *settings, struct error *error);
};

extern const struct workload page_walk_workload, copy_workload, latency_workload,
	bandwidth_workload, same_set_workload, instructions_workload, matmul_workload;

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}
