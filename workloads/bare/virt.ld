/* QEMU's virt board, with its default memory. For another board, define these in the link. */
PROVIDE(ram_start = 0x80000000);
PROVIDE(ram_size = 128M);
PROVIDE(uart = 0x10000000);	/* a 16550 */
PROVIDE(finisher = 0x100000);	/* SiFive's test device */

ENTRY(_start)

PHDRS
{
	code PT_LOAD;
	data PT_LOAD;
}

SECTIONS
{
	. = ram_start;
	.text : { *(.text.start) *(.text .text.*) } :code
	.rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
	.note : { *(.note .note.*) }
	.data : ALIGN(4K) { *(.data .data.* .sdata .sdata.*) } :data
	.bss : ALIGN(8) {
		bss_start = .;
		*(.sbss .sbss.* .bss .bss.*)
		. = ALIGN(16) + 16K;
		bss_end = .;
		stack_end = .;
	}
	heap_start = ALIGN(2M);
	heap_end = ram_start + ram_size;
}
