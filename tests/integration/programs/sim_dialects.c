/* Stands in for the simulators: prints each of their markers that runs, with its registers.
 * On x86-64 it steps through itself. Elsewhere it overwrites harmless markers with an illegal
 * instruction. gem5's magic range is a file too short for it, so that a load from it faults.
 * Each argument is `+NAME` or `-NAME`, with `++` and `--` for a process region, `@LIBRARY`, or `!`
 * to die. */
#define PERFROI_GEM5_DEVICE "magic"
#include <dlfcn.h>
#include <perfroi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define SAY(...) dprintf(STDERR_FILENO, __VA_ARGS__)
typedef unsigned long word;

static inline void sniper(word command, word first, word second)
{
	if (command == 13)
		SAY("sniper 13 %lu %s\n", first, (char *)second);
	else
		SAY("sniper %lu\n", command);
}

static inline void valgrind(const word *request)
{
	SAY("valgrind %lx %s\n", request[0], request[1] ? (char *)request[1] : "-");
}

static inline void gem5_load(word address, word first, word second)
{
	char line[512];
	word start, end, offset;
	FILE *maps = fopen("/proc/self/maps", "r");
	while (fgets(line, sizeof line, maps))
		if (sscanf(line, "%lx-%lx %*s %lx", &start, &end, &offset) == 3 &&
		    start <= address && address < end)
			SAY("gem5 @%lx %lu %lu\n", address - start + offset, first, second);
	fclose(maps);
}

#ifdef __x86_64__

#define R(name) ((word)registers[REG_##name])
#define IS(bytes) !memcmp(code, bytes, sizeof bytes - 1)

static void on_signal(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const unsigned char *code = (unsigned char *)R(RIP);
	if (signal != SIGTRAP) {
		if (signal == SIGBUS)
			gem5_load((word)info->si_addr, R(RDI), R(RSI));
		else if (IS("\x0f\x04"))
			SAY("gem5 %x %lu %lu\n", code[2] | code[3] << 8, R(RDI), R(RSI));
		registers[REG_RAX] = -1;
		registers[REG_RIP] += signal == SIGBUS ? 3 : 4;
		on_signal(SIGTRAP, info, context);
	} else if (IS("\x66\x87\xdb")) {
		sniper(R(RAX), R(RBX), R(RCX));
	} else if (IS("\x48\x87\xc9")) {
		SAY("rcx %lu\n", R(RCX));
	} else if (IS("\x4d\x87\xd2") || IS("\x4d\x87\xdb")) {
		SAY("xchg %s\n", code[2] == 0xd2 ? "r10" : "r11");
		registers[code[2] == 0xd2 ? REG_R10 : REG_R11] = 0; /* as gem5 does */
	} else if (*code == 0xbb && code[5] == 0x64 && code[6] == 0x67 && code[7] == 0x90) {
		SAY("ssc %x\n", code[1] | code[2] << 8 | code[3] << 16 | code[4] << 24);
	} else if (IS("\x0f\xa2") && (R(RAX) & 0xffff) == 0x4711) {
		SAY("simics %lu\n", R(RAX) >> 16);
	} else if (
		IS("\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33\x48\x87\xdb")) {
		valgrind((word *)R(RAX));
	}
}

static __attribute__((noinline)) void watch(void)
{
	__asm__ volatile("pushfq\norq $0x100, (%%rsp)\npopfq" ::: "memory");
}

#else

extern char __executable_start[], etext[];
static struct {
	word address;
	unsigned instruction;
} patches[256], *unused_patch = patches;

static unsigned instruction_at(word address)
{
	unsigned instruction;
	for (__auto_type patch = patches; patch < unused_patch; patch++)
		if (patch->address == address)
			return patch->instruction;
	memcpy(&instruction, (void *)address, sizeof instruction);
	return instruction;
}

#ifdef __aarch64__

static int is_harmless_marker(const unsigned *code)
{
	return *code == 0xb3400000 || *code == 0xaa010021 || *code == 0xaa020042 ||
	       (*code == 0xaa0a014a && code[-4] == 0x93cc0d8c && code[-3] == 0x93cc358c &&
		code[-2] == 0x93cccd8c && code[-1] == 0x93ccf58c);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
	word *x = (word *)machine->regs;
	unsigned code = instruction_at(machine->pc);
	if (signal == SIGBUS)
		gem5_load((word)info->si_addr, x[0], x[1]);
	else if ((code & 0xff00ffff) == 0xff000110)
		SAY("gem5 %x %lu %lu\n", code >> 16 & 0xff, x[0], x[1]), x[0] = -1;
	else if (code == 0xb3400000)
		sniper(x[1], x[2], x[3]);
	else if (code == 0xaa0a014a)
		valgrind((word *)x[4]), x[3] = -1;
	else
		SAY("simics %u\n", code & 31);
	machine->pc += 4;
}

#else

static int is_harmless_marker(const unsigned *code)
{
	return (instruction_at((word)code) & 0xfe0fffff) == 0x40005013;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	word *x = ((ucontext_t *)context)->uc_mcontext.__gregs;
	unsigned code = instruction_at(x[REG_PC]);
	if ((code & 0x1ffffff) == 0x7b)
		SAY("gem5 %x %lu %lu\n", code >> 25, x[10], x[11]), x[10] = -1;
	else if (code == 0x6b)
		SAY("nemu %lx\n", x[10]);
	else
		SAY("simics %u\n", code >> 20 & 31);
	x[REG_PC] += 4;
}

#endif

static void watch(void)
{
	mprotect(__executable_start, etext - __executable_start,
		 PROT_READ | PROT_WRITE | PROT_EXEC);
	for (char *at = __executable_start + 16; at + 4 < etext; at += 2)
		if (is_harmless_marker((unsigned *)at)) {
			unused_patch->instruction = instruction_at((word)at);
			unused_patch++->address = (word)at;
			memset(at, 0, 4);
		}
	__builtin___clear_cache(__executable_start, etext);
}

#endif

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	void (*in_library)(void) = NULL;
	for (int i = 1; i < argc; i++)
		if (*argv[i] == '@')
			in_library = (void (*)(void))dlsym(dlopen(argv[i] + 1, RTLD_NOW),
							   "library_region");
	sigaction(SIGILL, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	printf("%d\n", getpid());
	fflush(stdout);
	watch();
	for (int i = 1; i < argc; i++) {
		const char *text = argv[i];
		errno = 77;
		if (*text == '!')
			_exit(0);
		else if (*text == '@' && in_library)
			in_library();
		else if (text[0] == text[1])
			(*text == '+' ? perfroi_enable : perfroi_disable)(text + 2);
		else
			(*text == '+' ? perfroi_begin : perfroi_end)(text + 1);
		if (errno != 77)
			return 1;
	}
	return 0;
}
