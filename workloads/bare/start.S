/* From reset, in machine mode, to main(). Only hart 0 runs. */
	.option arch, +zicsr
	.section .text.start, "ax"
	.globl _start
_start:
	csrr t0, mhartid
	bnez t0, park
	la t0, trap
	csrw mtvec, t0
	la sp, stack_end
	la t0, bss_start
	la t1, bss_end
1:	sd zero, (t0)
	addi t0, t0, 8
	bltu t0, t1, 1b
	call main
	call board_stop

	.balign 4
park:
	wfi
	j park

	.balign 4
trap:
	la t0, park		/* a second trap, on a board that lacks our devices, ends here */
	csrw mtvec, t0
	la sp, stack_end
	call board_trapped
	j park
