/* tidy: --target=riscv64 -ffreestanding -Iworkloads -DWORKLOAD=latency_workload -DSETTINGS= */
/* One workload on one RISC-V hart, with no kernel. WORKLOAD and SETTINGS come from ./build. */
#include "platform.h"

#include <perfroi.h>

/* From the linker script. */
extern char heap_start[], heap_end[];
extern volatile uint8_t uart[];
extern volatile uint32_t finisher[];

enum { UART_DATA = 0, UART_STATUS = 5, UART_READY = 0x20 };
enum { FINISH_PASS = 0x5555, FINISH_FAIL = 0x3333 };

/* For start.S, and for the compiler's own use. */
void board_stop(int status);
void board_trapped(void);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

void *memcpy(void *to, const void *from, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = (char)byte;
	return to;
}

static void put(char letter)
{
	while (!(uart[UART_STATUS] & UART_READY))
		;
	uart[UART_DATA] = letter;
}

static void print(const char *text)
{
	while (*text)
		put(*text++);
}

void board_stop(int status)
{
	*finisher = status ? FINISH_FAIL | status << 16 : FINISH_PASS;
}

void board_trapped(void)
{
	print("perfroi-workload: the hart took a trap; does the board have ram_size bytes?\n");
	board_stop(EXIT_OWN_FAILURE);
}

/* The workloads that run here give messages that need no formatting. */
bool fail(struct error *error, const char *format, ...)
{
	(void)error;
	print("perfroi-workload: ");
	print(format);
	put('\n');
	return false;
}

bool buffer_init(struct buffer *buffer, uint64_t size, uint64_t pages, struct error *error)
{
	*buffer = (struct buffer){ .start = heap_start, .size = size, .pages = pages };
	return size <= (uintptr_t)heap_end - (uintptr_t)heap_start ||
	       fail(error, "it does not fit in memory: lower the size, or raise ram_size");
}

/* Addresses are physical, so there are no pages to confirm or to give back. */
bool buffer_confirm(struct buffer *buffer, struct error *error)
{
	(void)buffer, (void)error;
	return true;
}

void buffer_finish(struct buffer *buffer)
{
	(void)buffer;
}

bool team_run(uint64_t threads, void (*member)(void *context, uint64_t index), void *context,
	      struct error *error)
{
	if (threads > 1)
		return fail(error, "bare metal has one thread");
	member(context, 0);
	return true;
}

void team_meet(void)
{
}

/* There is no clock of known rate. The regions carry cycles, so a workload has nothing to add. */
uint64_t clock_ns(void)
{
	return 0;
}

void say_latency(const struct buffer *buffer, uint64_t lines, uint64_t loads, uint64_t ns)
{
	(void)buffer, (void)lines, (void)loads, (void)ns;
}

void say_bandwidth(const struct buffer *buffer, const char *form, uint64_t bytes, uint64_t ns)
{
	(void)buffer, (void)form, (void)bytes, (void)ns;
}

int main(void)
{
	static struct error error;
	struct settings settings = WORKLOAD.defaults;
	settings.size = lesser(settings.size, 16 * MIB);
	SETTINGS;
	if (!WORKLOAD.run(&settings, &error))
		return EXIT_OWN_FAILURE;
#ifdef PERFROI_COUNT
	perfroi_print(put);
#endif
	return 0;
}
