#include "base/build_id.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/program.h"

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
	return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

static char *read_note(int fd, const Elf64_Phdr *segment)
{
	size_t align = segment->p_align == 8 ? 8 : 4;
	struct {
		Elf64_Nhdr header;
		char name[4];
		unsigned char id[64];
	} note;
	for (uint64_t at = 0; at < MIN(segment->p_filesz, 65536) &&
			      pread(fd, &note, sizeof note, (off_t)(segment->p_offset + at)) > 16;
	     at += roundup(sizeof note.header + note.header.n_namesz, align) +
		   roundup((size_t)note.header.n_descsz, align)) {
		if (note.header.n_type != NT_GNU_BUILD_ID || memcmp(note.name, "GNU", 4) != 0 ||
		    note.header.n_descsz > sizeof note.id)
			continue;
		char *text = xcalloc(2 * sizeof note.id + 1, 1);
		for (size_t i = 0; i < note.header.n_descsz; i++)
			sprintf(text + 2 * i, "%02x", note.id[i]);
		return text;
	}
	return NULL;
}

/* Hashes are cached, since an experiment may launch one program thousands of times. */
static char *hash_contents(int fd)
{
	static ARRAY(struct cached_hash {
		struct file_version version;
		char *id;
	}) cache;
	struct stat status;
	if (fstat(fd, &status))
		return nullptr;
	const struct file_version version = { status.st_dev, status.st_ino, status.st_ctim };
	EACH(cached, cache)
		if (file_version_equals(&cached->version, &version))
			return xstrdup(cached->id);
	AUTO_FREE char *hash = hash_file(fd);
	if (!hash)
		return nullptr;
	char *id = xasprintf("hash-%s", hash);
	*APPEND(cache) = (struct cached_hash){ version, xstrdup(id) };
	return id;
}

/* Parsed here, since the core does without an ELF library. */
char *build_id_read(int fd)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	char *id = nullptr;
	if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return nullptr;
	for (size_t i = 0;
	     !id && header.e_ident[EI_CLASS] == ELFCLASS64 && i < header.e_phnum &&
	     read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment);
	     i++)
		if (segment.p_type == PT_NOTE)
			id = read_note(fd, &segment);
	return id ?: hash_contents(fd);
}

char *build_id_find(const char *program)
{
	AUTO_FREE char *path = program_path(program);
	AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	return build_id_read(fd);
}
