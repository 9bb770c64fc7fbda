/* SPIN(k) runs exactly 1 + 8192 k instructions, for k from 1 to 15. */
#pragma once

#if defined(__x86_64__)
#define SPIN(k) __asm__ volatile("mov $" #k "*4096, %%ecx\n1: dec %%ecx\njnz 1b" ::: "rcx", "cc")
#elif defined(__aarch64__)
#define SPIN(k) __asm__ volatile("mov x9, " #k "*4096\n1: subs x9, x9, 1\nb.ne 1b" ::: "x9", "cc")
#else
#define SPIN(k) __asm__ volatile("lui t1, " #k "\n1: addi t1, t1, -1\nbnez t1, 1b" ::: "t1")
#endif
