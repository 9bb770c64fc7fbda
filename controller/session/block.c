#include "session/block.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FIRST_SIZE = 1 << 16 };

/* The file is as large as it may ever be, with no memory behind it, and sealed at that size. */
int block_init(struct block *block)
{
	AUTO_CLOSE int fd = memfd_create("perfroi-block", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct rlimit limit;
	getrlimit(RLIMIT_FSIZE, &limit);
	*block = (struct block){ .limit = MIN(limit.rlim_cur, PERFROI_MAX_BLOCK) / FIRST_SIZE *
					  FIRST_SIZE };
	if (fd < 0 || !block->limit || ftruncate(fd, (off_t)block->limit) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return -1;
	void *shared = mmap(NULL, FIRST_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shared == MAP_FAILED)
		return -1;
	block->shared = shared;
	block->size = FIRST_SIZE;
	return TAKE(fd, -1);
}

void block_follow(struct block *block)
{
	size_t size = MIN(roundup((size_t)__atomic_load_n(&block->shared->used, __ATOMIC_ACQUIRE),
				  FIRST_SIZE),
			  block->limit);
	void *moved = size > block->size ? mremap(block->shared, block->size, size, MREMAP_MAYMOVE)
					 : MAP_FAILED;
	block->outgrown = moved == MAP_FAILED && size > block->size;
	if (moved != MAP_FAILED) {
		block->shared = moved;
		block->size = size;
	}
}

void *block_at(const struct block *block, uint64_t offset, size_t size)
{
	if (!offset || offset % 8 || offset > block->size || size > block->size - offset)
		return NULL;
	return (char *)block->shared + offset;
}

bool block_copy(const struct block *block, uint64_t offset, void *into, size_t size)
{
	const void *from = block_at(block, offset, size);
	if (from)
		memcpy(into, from, size);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return from;
}

/* A node is younger than those that it points back to, so following them always ends. */
bool block_node(const struct block *block, uint32_t offset, struct perfroi_node *node)
{
	return offset > PERFROI_ROOT && block_copy(block, offset, node, sizeof *node) &&
	       node->parent >= PERFROI_ROOT && node->parent < offset &&
	       node->older + sizeof *node <= offset && node->scope <= PERFROI_BASE &&
	       node->base < offset;
}

bool block_is_calibration(const struct block *block, const struct perfroi_node *node)
{
	const char *name = block_at(block, node->name, 1);
	return name && node->length == 1 && *name == *PERFROI_CALIBRATION;
}

/* Adds the node's name or, for a base, the names of its whole path, innermost first. */
static bool add_names(const struct block *block, const struct perfroi_node *node,
		      struct strings *path)
{
	const char *start = block_at(block, node->name, node->length);
	if (!start || node->length > PERFROI_MAX_NAME)
		return false;
	if (node->scope != PERFROI_BASE)
		strings_take(path, xstrndup(start, node->length));
	for (const char *end = start + node->length; node->scope == PERFROI_BASE && end > start;) {
		const char *before = memrchr(start, 0, (size_t)(--end - start)),
			   *name = before ? before + 1 : start;
		strings_take(path, xstrndup(name, (size_t)(end - name)));
		end = name;
	}
	return true;
}

bool block_path(const struct block *block, uint32_t offset, struct strings *path)
{
	for (struct perfroi_node node; offset != PERFROI_ROOT; offset = perfroi_path_parent(&node))
		if (!block_node(block, offset, &node) || !add_names(block, &node, path) ||
		    path->count > PERFROI_MAX_DEPTH)
			return false;
	for (size_t i = 0, j = path->count; i + 1 < j; i++, j--) {
		char *inner = path->items[i];
		path->items[i] = path->items[j - 1];
		path->items[j - 1] = inner;
	}
	return path->count;
}

void block_finish(struct block *block)
{
	if (block->shared)
		munmap(block->shared, block->size);
	*block = (struct block){ 0 };
}
