/* Finds a frame's caller in a copy of the stack, by rules that come from call frame information. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum base { BASE_UNKNOWN, BASE_UNCHANGED, BASE_NONE, BASE_FRAME, BASE_SP, BASE_FP };

/* A base and an offset; with `load`, the word that is stored there. */
struct recipe {
	int32_t offset;
	uint8_t base;
	bool load;
};

/* `frame` is the caller's stack pointer. All zeroes: nothing is known. */
struct frame_rule {
	struct recipe frame, return_address, fp;
};

/* From the stack pointer up. */
struct stack_copy {
	const uint64_t *words;
	size_t count;
};

struct unwinder {
	uint64_t ip, sp, fp, link;
	uint64_t bottom;
	struct stack_copy stack;
	bool ran_out; /* it needed more of the stack than was copied */
};

enum step { STEP_TAKEN, STEP_OUTERMOST, STEP_LOST };

/* For sample_regs_user; 0 on a machine that we cannot unwind. */
extern const uint64_t unwind_registers;
extern const int dwarf_sp, dwarf_fp;

/* `registers` are as a sample has them. */
void unwinder_init(struct unwinder *unwinder, const uint64_t *registers, struct stack_copy stack);
enum step unwinder_step(struct unwinder *unwinder, const struct frame_rule *rule);
