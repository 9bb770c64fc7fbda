#include "sampling/image.h"

#include <unistd.h>

#ifdef HAVE_LIBDW

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/library.h"
#include "results/order.h"
#include "sampling/debug_link.h"

#define FUNCTIONS(X)                                                                               \
	X(dwfl_begin);                                                                             \
	X(dwfl_end);                                                                               \
	X(dwfl_report_elf);                                                                        \
	X(dwfl_report_end);                                                                        \
	X(dwfl_build_id_find_debuginfo);                                                           \
	X(dwfl_module_getelf);                                                                     \
	X(dwfl_module_getsymtab);                                                                  \
	X(dwfl_module_getsym_info);                                                                \
	X(dwfl_module_nextcu);                                                                     \
	X(dwfl_module_eh_cfi);                                                                     \
	X(dwfl_module_dwarf_cfi);                                                                  \
	X(dwarf_ranges);                                                                           \
	X(dwarf_getsrc_die);                                                                       \
	X(dwarf_linesrc);                                                                          \
	X(dwarf_lineno);                                                                           \
	X(dwarf_cfi_addrframe);                                                                    \
	X(dwarf_frame_info);                                                                       \
	X(dwarf_frame_cfa);                                                                        \
	X(dwarf_frame_register);                                                                   \
	X(elf_getscn);                                                                             \
	X(gelf_getphdr);                                                                           \
	X(gelf_getshdr)
OPTIONAL_LIBRARY(dw, "libdw.so.1", FUNCTIONS);

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);
#define DEMANGLER(X) X(__cxa_demangle)
OPTIONAL_LIBRARY(cxx, "libstdc++.so.6", DEMANGLER);

/* A range of a compilation unit. libdw's own index needs .debug_aranges, which clang leaves out. */
struct unit {
	uint64_t start, end;
	Dwarf_Die *die;
};

struct image {
	Dwfl *session;
	Dwfl_Module *module;
	ARRAY(GElf_Phdr) segments;
	bool functions_read, units_read;
	struct functions functions;
	ARRAY(struct unit) units;
	Dwarf_Addr unit_bias;
};

bool images_usable(void)
{
	return dw_load();
}

/* libdw's standard search ends by asking the servers in DEBUGINFOD_URLS, so this uses only its
 * search by build id. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word checksum, char **found)
{
	int fd = dw.dwfl_build_id_find_debuginfo(module, user, name, base, file, link, checksum,
						 found);
	if (fd < 0)
		return file && link ? debug_link_open(file, link, checksum, found) : -1;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

struct image *image_create(const char *path, int fd)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };
	struct image *image = xcalloc(1, sizeof *image);
	image->session = dw_load() ? dw.dwfl_begin(&callbacks) : NULL;
	image->module =
		image->session ? dw.dwfl_report_elf(image->session, path, path, fd, 0, true) : NULL;
	if (!image->module) {
		close(fd);
		image_destroy(image);
		return NULL;
	}
	dw.dwfl_report_end(image->session, NULL, NULL);
	GElf_Addr bias;
	GElf_Phdr segment;
	Elf *elf = dw.dwfl_module_getelf(image->module, &bias);
	for (int i = 0; dw.gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD) {
			segment.p_vaddr += bias;
			*APPEND(image->segments) = segment;
		}
	return image;
}

static uint64_t address_of(const struct image *image, uint64_t offset)
{
	EACH(segment, image->segments)
		if (offset - segment->p_offset < segment->p_filesz)
			return segment->p_vaddr + offset - segment->p_offset;
	return UINT64_MAX;
}

static void add_function(struct image *image, int index)
{
	GElf_Sym symbol;
	GElf_Addr start, bias;
	GElf_Word section;
	GElf_Shdr header;
	Elf *elf;
	const char *name = dw.dwfl_module_getsym_info(image->module, index, &symbol, &start,
						      &section, &elf, &bias);
	int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;
	bool label = type == STT_NOTYPE && *name != '$' && *name != '.';
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && !label) || !*name ||
	    !dw.gelf_getshdr(dw.elf_getscn(elf, section), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR))
		return;
	/* Assembly often gives no size. */
	uint64_t end =
		symbol.st_size ? start + symbol.st_size : header.sh_addr + bias + header.sh_size;
	*APPEND(image->functions) = (struct function){ start, end, name, .sized = symbol.st_size };
}

void image_function(struct image *image, uint64_t offset, struct location *location)
{
	if (!TAKE(image->functions_read, true)) {
		for (int i = 1, count = dw.dwfl_module_getsymtab(image->module); i < count; i++)
			add_function(image, i);
		functions_sort(&image->functions);
	}
	uint64_t address = address_of(image, offset);
	struct function *function = functions_find(&image->functions, address);
	if (!function)
		return;
	if (!function->own_name) {
		AUTO_FREE char *unversioned =
			xstrndup(function->name, 1 + strcspn(function->name + 1, "@"));
		if (text_starts_with(unversioned, "_Z") && cxx_load())
			function->own_name = cxx.__cxa_demangle(unversioned, NULL, NULL, NULL);
		function->name = function->own_name = function->own_name ?: TAKE(unversioned, NULL);
	}
	location->function = function->name;
	location->within = address - function->start;
}

static int order_units(const void *a, const void *b)
{
	return ORDER(((const struct unit *)a)->start, ((const struct unit *)b)->start);
}

static int order_unit_address(const void *key, const void *item)
{
	const struct unit *unit = item;
	uint64_t address = *(const uint64_t *)key;
	return address < unit->start ? -1 : address >= unit->end;
}

static void read_units(struct image *image)
{
	for (Dwarf_Die *die = NULL;
	     (die = dw.dwfl_module_nextcu(image->module, die, &image->unit_bias));) {
		Dwarf_Addr base, start, end;
		for (ptrdiff_t at = 0; (at = dw.dwarf_ranges(die, at, &base, &start, &end)) > 0;)
			if (start > 1 && start < end) /* linkers put what they drop at 0 or 1 */
				*APPEND(image->units) = (struct unit){ start, end, die };
	}
	if (image->units.count)
		qsort(image->units.items, image->units.count, sizeof(struct unit), order_units);
}

void image_line(struct image *image, uint64_t offset, struct location *location)
{
	if (!TAKE(image->units_read, true))
		read_units(image);
	uint64_t address = address_of(image, offset) - image->unit_bias;
	const struct unit *unit =
		image->units.count ? bsearch(&address, image->units.items, image->units.count,
					     sizeof *unit, order_unit_address)
				   : NULL;
	Dwarf_Line *line = unit ? dw.dwarf_getsrc_die(unit->die, address) : NULL;
	int number;
	if (line && !dw.dwarf_lineno(line, &number) && number > 0) {
		location->file = dw.dwarf_linesrc(line, NULL, NULL);
		location->line = number;
	}
}

/* Knows the expressions that compilers and the C library write for these registers. */
static struct recipe recipe_of(const Dwarf_Op *steps, size_t count, bool load)
{
	struct recipe recipe = { .load = load };
	for (const Dwarf_Op *step = steps; step < steps + count; step++) {
		bool extended = step->atom == DW_OP_bregx;
		int number = extended ? (int)step->number : step->atom - DW_OP_breg0;
		if (step->atom == DW_OP_call_frame_cfa) {
			recipe.base = BASE_FRAME;
		} else if (step->atom == DW_OP_plus_uconst) {
			recipe.offset += (int32_t)step->number;
		} else if (number == dwarf_sp || number == dwarf_fp) {
			recipe.base = number == dwarf_sp ? BASE_SP : BASE_FP;
			recipe.offset = (int32_t)(extended ? step->number2 : step->number);
		} else if (step->atom == DW_OP_deref && !load && step == steps + count - 1) {
			recipe.load = true;
		} else {
			return (struct recipe){ 0 };
		}
	}
	return recipe;
}

static struct recipe register_recipe(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *steps;
	size_t count;
	if (dw.dwarf_frame_register(frame, number, room, &steps, &count))
		return (struct recipe){ 0 };
	return count ? recipe_of(steps, count, true)
		     : (struct recipe){ .base = steps ? BASE_NONE : BASE_UNCHANGED };
}

void image_rule(struct image *image, uint64_t offset, struct frame_rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias = 0;
	Dwarf_CFI *information = dw.dwfl_module_eh_cfi(image->module, &bias)
					 ?: dw.dwfl_module_dwarf_cfi(image->module, &bias);
	Dwarf_Op *steps;
	size_t count;
	if (!information ||
	    dw.dwarf_cfi_addrframe(information, address_of(image, offset) - bias, &frame) ||
	    dw.dwarf_frame_cfa(frame, &steps, &count) || !count)
		return;
	*rule = (struct frame_rule){
		recipe_of(steps, count, false),
		register_recipe(frame, dw.dwarf_frame_info(frame, NULL, NULL, NULL)),
		register_recipe(frame, dwarf_fp),
	};
}

void image_destroy(struct image *image)
{
	if (!image)
		return;
	if (image->session)
		dw.dwfl_end(image->session);
	functions_finish(&image->functions);
	free(image->segments.items);
	free(image->units.items);
	free(image);
}

#else

bool images_usable(void)
{
	return false;
}

struct image *image_create(const char *path, int fd)
{
	(void)path;
	close(fd);
	return NULL;
}

void image_function(struct image *image, uint64_t offset, struct location *location)
{
	(void)image, (void)offset, (void)location;
}

void image_line(struct image *image, uint64_t offset, struct location *location)
{
	(void)image, (void)offset, (void)location;
}

void image_rule(struct image *image, uint64_t offset, struct frame_rule *rule)
{
	(void)image, (void)offset, (void)rule;
}

void image_destroy(struct image *image)
{
	(void)image;
}

#endif
