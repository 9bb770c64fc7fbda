#include "sampling/unwind.h"

/* A sample has its registers in the order of their bits in the mask. */
#if defined(__x86_64__)
enum { AT_FP, AT_SP, AT_IP, AT_LINK = -1, ADDRESS_BITS = 64 };
const uint64_t unwind_registers = 7 << 6;
const int dwarf_sp = 7, dwarf_fp = 6;
#elif defined(__aarch64__)
enum { AT_FP, AT_LINK, AT_SP, AT_IP, ADDRESS_BITS = 48 }; /* a signature may be above them */
const uint64_t unwind_registers = 15ull << 29;
const int dwarf_sp = 31, dwarf_fp = 29;
#elif defined(__riscv) && __riscv_xlen == 64
enum { AT_IP, AT_LINK, AT_SP, AT_FP, ADDRESS_BITS = 64 };
const uint64_t unwind_registers = 7 | 1 << 8;
const int dwarf_sp = 2, dwarf_fp = 8;
#else
enum { AT_IP, AT_SP, AT_FP, AT_LINK = -1, ADDRESS_BITS = 64 };
const uint64_t unwind_registers = 0;
const int dwarf_sp = -1, dwarf_fp = -1;
#endif

void unwinder_init(struct unwinder *unwinder, const uint64_t *registers, struct stack_copy stack)
{
	*unwinder = (struct unwinder){ registers[AT_IP], registers[AT_SP],
				       registers[AT_FP], AT_LINK < 0 ? 0 : registers[AT_LINK],
				       registers[AT_SP], stack };
}

/* Gives 0 for what cannot be known. */
static uint64_t follow(struct unwinder *unwinder, struct recipe recipe, uint64_t frame,
		       uint64_t unchanged)
{
	const uint64_t bases[] = { [BASE_UNCHANGED] = unchanged,
				   [BASE_FRAME] = frame,
				   [BASE_SP] = unwinder->sp,
				   [BASE_FP] = unwinder->fp };
	if (!bases[recipe.base])
		return 0;
	uint64_t address = bases[recipe.base] + (uint64_t)recipe.offset;
	if (!recipe.load)
		return address;
	/* An epilogue has popped it already, which compilers do not bother to say. */
	if (address < unwinder->bottom)
		return unchanged;
	uint64_t index = (address - unwinder->bottom) / sizeof(uint64_t);
	unwinder->ran_out |= index >= unwinder->stack.count && unwinder->stack.count;
	return address % sizeof(uint64_t) || index >= unwinder->stack.count
		       ? 0
		       : unwinder->stack.words[index];
}

enum step unwinder_step(struct unwinder *unwinder, const struct frame_rule *rule)
{
	if (rule->return_address.base == BASE_NONE)
		return STEP_OUTERMOST;
	uint64_t frame = follow(unwinder, rule->frame, 0, 0);
	uint64_t ip = follow(unwinder, rule->return_address, frame, unwinder->link);
	if (!ip || frame < unwinder->sp)
		return STEP_LOST;
	unwinder->fp = follow(unwinder, rule->fp, frame, unwinder->fp);
	unwinder->ip = ip & UINT64_MAX >> (64 - ADDRESS_BITS);
	unwinder->sp = frame;
	unwinder->link = 0;
	return STEP_TAKEN;
}
