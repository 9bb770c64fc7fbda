/* The few lines of assembly that each architecture provides.
 *
 * ASM_ADD                  adds operand 1 to operand 0
 * ASM_COUNTDOWN            with N in %[left], executes N + 2 instructions and leaves 0 there;
 *                          N is 2 or more, and %[spare] is a free register
 * ASM_LOAD(word, offset)   loads operand `word` from %[from] plus `offset`
 * ASM_STORE(word, offset)  stores it at %[to] plus `offset`
 * ASM_AGAIN(step)          advances %[from] and %[to], and goes back to label 1 short of %[end]
 */
#pragma once

#if defined(__x86_64__)

#define ASM_ADD "add %1, %0\n"
#define ASM_COUNTDOWN "shr %[left]\n jnc 1f\n nop\n 1: dec %[left]\n jnz 1b\n"
#define ASM_LOAD(word, offset) "mov " #offset "(%[from]), %[" #word "]\n"
#define ASM_STORE(word, offset) "mov %[" #word "], " #offset "(%[to])\n"
#define ASM_AGAIN(step)                                                                            \
	"add $" #step ", %[from]\n add $" #step ", %[to]\n cmp %[end], %[from]\n jne 1b\n"

#elif defined(__aarch64__)

#define ASM_ADD "add %0, %0, %1\n"
#define ASM_COUNTDOWN                                                                              \
	"ands %[spare], %[left], #1\n b.eq 1f\n sub %[left], %[left], #1\n"                        \
	"1: subs %[left], %[left], #2\n b.ne 1b\n"
#define ASM_LOAD(word, offset) "ldr %[" #word "], [%[from], #" #offset "]\n"
#define ASM_STORE(word, offset) "str %[" #word "], [%[to], #" #offset "]\n"
#define ASM_AGAIN(step)                                                                            \
	"add %[from], %[from], #" #step "\n add %[to], %[to], #" #step "\n"                        \
	"cmp %[from], %[end]\n b.ne 1b\n"

#elif defined(__riscv) && __riscv_xlen == 64

#define ASM_ADD "add %0, %0, %1\n"
#define ASM_COUNTDOWN                                                                              \
	"andi %[spare], %[left], 1\n beqz %[spare], 1f\n addi %[left], %[left], -1\n"              \
	"1: addi %[left], %[left], -2\n bnez %[left], 1b\n"
#define ASM_LOAD(word, offset) "ld %[" #word "], " #offset "(%[from])\n"
#define ASM_STORE(word, offset) "sd %[" #word "], " #offset "(%[to])\n"
#define ASM_AGAIN(step)                                                                            \
	"addi %[from], %[from], " #step "\n addi %[to], %[to], " #step "\n"                        \
	"bne %[from], %[end], 1b\n"

#else
#error "the workloads are written for x86-64, arm64 and riscv64"
#endif

/* Writes out `step(first)`, `step(first + 1)` and so on. */
#define TIMES_1(step, first) step(first)
#define TIMES_2(step, first) TIMES_1(step, first) TIMES_1(step, first + 1)
#define TIMES_4(step, first) TIMES_2(step, first) TIMES_2(step, first + 2)
#define TIMES_8(step, first) TIMES_4(step, first) TIMES_4(step, first + 4)
