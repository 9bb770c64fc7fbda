#include "simulators/guest.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_program(const char *path)
{
	struct stat status;
	if (stat(path, &status) || access(path, X_OK))
		return -1;
	errno = EACCES;
	return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static void read_elf(struct guest *guest, int fd)
{
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	if (pread(fd, &file, sizeof file, 0) != sizeof file ||
	    memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
	    file.e_ident[EI_DATA] != ELFDATA2LSB)
		return;
	guest->machine = file.e_machine;
	for (size_t i = 0; i < file.e_phnum; i++)
		if (pread(fd, &segment, sizeof segment, file.e_phoff + i * sizeof segment) ==
			    sizeof segment &&
		    segment.p_type == PT_INTERP &&
		    pread(fd, guest->loader, sizeof guest->loader - 1, segment.p_offset) < 0)
			return;
}

/* As the kernel does: all that follows the interpreter is one argument. */
static void read_script(struct guest *guest)
{
	size_t length = strcspn(guest->line, "\n");
	while (strchr(" \t", guest->line[length - 1]))
		length--;
	guest->line[length] = '\0';
	char *rest = guest->line + 2 + strspn(guest->line + 2, " \t");
	guest->interpreter = strsep(&rest, " \t");
	guest->argument = rest ? rest + strspn(rest, " \t") : NULL;
}

bool guest_inspect(struct guest *guest, const char *path)
{
	memset(guest, 0, sizeof *guest);
	int fd = open_program(path);
	if (fd >= 0 && read(fd, guest->line, sizeof guest->line - 1) > 2 &&
	    !strncmp(guest->line, "#!", 2)) {
		close(fd);
		read_script(guest);
		fd = open_program(guest->interpreter);
	}
	if (fd < 0)
		return false;
	read_elf(guest, fd);
	close(fd);
	return true;
}

void guest_command(const struct guest *guest, const struct guest_setup *setup, const char *path,
		   char *const *argv, const char **words)
{
	const char *const start[] = {
		setup->qemu,
		"-plugin",
		setup->plugin,
		*setup->sysroot ? "-L" : NULL,
		*setup->sysroot ? setup->sysroot : NULL,
		"-0",
		guest->interpreter ?: argv[0] ?: "",
		"--",
		guest->interpreter,
		guest->argument,
		path,
	};
	for (size_t i = 0; i < sizeof start / sizeof *start; i++)
		if (start[i])
			*words++ = start[i];
	while (*argv && *++argv)
		*words++ = *argv;
	*words = NULL;
}
