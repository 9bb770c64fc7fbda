/* The header's x86 reads of a counter, on constructed pages. With no counter mapped, rdpmc faults,
 * and a signal handler plays the hardware's part. */
#include <criterion/criterion.h>
#include <linux/perf_event.h>
#include <perfroi.h>
#include <signal.h>
#include <ucontext.h>

#include "seeded.h"

#define SAME_PLACE(ours, theirs)                                                                   \
	_Static_assert(offsetof(struct perfroi_page, ours) ==                                      \
			       offsetof(struct perf_event_mmap_page, theirs),                      \
		       #ours)
SAME_PLACE(lock, lock);
SAME_PLACE(index, index);
SAME_PLACE(offset, offset);
SAME_PLACE(capabilities, capabilities);
SAME_PLACE(width, pmc_width);
SAME_PLACE(head, data_head);

#ifdef __x86_64__

static volatile struct perfroi_page page;
static volatile struct {
	uint64_t value;
	uint32_t asked, reads;
	void (*interrupt)(void); /* runs once, just after a read */
} hardware;

static void play_rdpmc(int signal, siginfo_t *details, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	void (*interrupt)(void) = hardware.interrupt;
	(void)signal, (void)details;
	if (memcmp((const void *)registers[REG_RIP], "\x0f\x33", 2) != 0)
		abort();
	registers[REG_RIP] += 2;
	registers[REG_RAX] = (uint32_t)hardware.value;
	registers[REG_RDX] = (greg_t)(hardware.value >> 32);
	hardware.asked = (uint32_t)registers[REG_RCX];
	hardware.reads++;
	hardware.interrupt = NULL;
	if (interrupt)
		interrupt();
}

static void set_up(void)
{
	uint64_t count;
	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_sigaction = play_rdpmc, .sa_flags = SA_SIGINFO }, NULL);
	page.index = 1;
	perfroi_read_register(&page, &count);
	if (!hardware.reads)
		cr_skip_test("this machine lets any process run rdpmc");
	hardware.reads = 0;
}

TestSuite(rdpmc, .init = set_up);

/* As the kernel does: the register starts `left` short of its wrap. */
static void program(uint64_t so_far, uint64_t left, uint64_t since, unsigned width)
{
	page.lock += 2;
	page.offset = (int64_t)(so_far + left);
	hardware.value = (since - left) & (UINT64_MAX >> (64 - width));
}

Test(rdpmc, counts_are_right_on_both_sides_of_the_wrap)
{
	static const unsigned widths[] = { 32, 40, 48, 64 };
	struct seeded seed = { { 1 } };
	uint64_t value = 0;
	for (int round = 0; round < 2000; round++) {
		unsigned width = widths[round % 4];
		uint64_t so_far = seeded_bits(&seed) >> 4,
			 left = seeded_bits(&seed) >> (65 - width);
		uint64_t since = round % 3 ? seeded_bits(&seed) % (left + 1) : left + round;
		program(so_far, left, since, width);
		cr_assert(perfroi_read_directly(&page, 64 - width, &value));
		cr_assert_eq(value, so_far + since);
	}
}

Test(rdpmc, a_fixed_counter_is_asked_for_by_its_own_number)
{
	uint64_t value;
	page.index = (1 << 30) + 2;
	cr_assert(perfroi_read_directly(&page, 16, &value));
	cr_assert_eq(hardware.asked, (1 << 30) + 1);
}

static void move_to_another_counter(void)
{
	page.index = 4;
	program(5000, 1 << 20, 7, 48);
}

Test(rdpmc, a_read_that_a_switch_interrupts_is_made_again)
{
	uint64_t value = 0;
	program(0, 1 << 30, 4000, 48);
	hardware.interrupt = move_to_another_counter;
	cr_assert(perfroi_read_directly(&page, 16, &value));
	cr_assert(value == 5007 && hardware.reads == 2 && hardware.asked == 3);
}

static void leave_the_cpu(void)
{
	page.index = 0;
	page.lock += 2;
}

Test(rdpmc, a_counter_that_is_off_the_cpu_is_not_read)
{
	uint64_t value;
	hardware.interrupt = leave_the_cpu;
	cr_assert_not(perfroi_read_directly(&page, 16, &value));
	cr_assert_not(perfroi_read_directly(&page, 16, &value));
	cr_assert_eq(hardware.reads, 1);
}

#endif
