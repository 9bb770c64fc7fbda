/* Vendor names through libpfm4. It is loaded only for a name that nothing else knows: loading it
 * takes longer than all the rest of a start. */
#include "events/source.h"

#ifdef HAVE_LIBPFM

#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "base/library.h"
#include "events/generic.h"
#include "events/pmu.h"

#define FUNCTIONS(X)                                                                               \
	X(pfm_initialize);                                                                         \
	X(pfm_strerror);                                                                           \
	X(pfm_get_os_event_encoding);                                                              \
	X(pfm_get_pmu_info);                                                                       \
	X(pfm_get_event_next);                                                                     \
	X(pfm_get_event_info);                                                                     \
	X(pfm_get_event_attr_info)

OPTIONAL_LIBRARY(pfm, "libpfm.so.4", FUNCTIONS);

bool pfm_usable(void)
{
	static bool tried, usable;
	if (!TAKE(tried, true))
		usable = pfm_load() && pfm.pfm_initialize() == PFM_SUCCESS;
	return usable;
}

/* libpfm's numbers for PMUs run past the PFM_PMU_MAX of an older header. */
enum { MOST_PMUS = 4096 };

static bool is_present(int number, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof *info };
	return pfm.pfm_get_pmu_info(number, info) == PFM_SUCCESS && info->is_present;
}

static const struct pmu *pmu_of_type(uint32_t type)
{
	struct pmus all = pmu_all();
	EACH(pmu, all)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

static void add_encoding(struct counted_event *event, const struct perf_event_attr *given)
{
	struct generic generic;
	const struct pmu *pmu = pmu_of_type(given->type);
	size_t first = event->encodings.count;
	EACH(encoding, event->encodings)
		if (encoding->attr.type == given->type)
			return;
	if (generic_of_code(&generic, given->type, given->config)) {
		generic_encode(&generic, event);
	} else {
		event->kind = given->type == PERF_TYPE_SOFTWARE ? EVENT_SOFTWARE : EVENT_CORE;
		*(pmu ? pmu_add_encoding(pmu, event) : &APPEND(event->encodings)->attr) =
			(struct perf_event_attr){ .type = given->type,
						  .config = given->config,
						  .config1 = given->config1,
						  .config2 = given->config2 };
	}
	for (size_t i = first; i < event->encodings.count; i++) {
		struct perf_event_attr *attr = &event->encodings.items[i].attr;
		bool one_mode = given->exclude_user != given->exclude_kernel;
		attr->exclude_user = one_mode && given->exclude_user;
		attr->exclude_kernel = one_mode && given->exclude_kernel;
		attr->exclude_hv = one_mode;
		attr->exclude_host = given->exclude_host;
		attr->precise_ip = given->precise_ip;
		attr->pinned = given->pinned;
	}
}

static int encode(struct counted_event *event, const char *name)
{
	struct perf_event_attr attr = { .size = sizeof attr };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof argument };
	int status = pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
						   &argument);
	if (status == PFM_SUCCESS)
		add_encoding(event, &attr);
	return status;
}

/* Left to itself, libpfm answers for one kind of core. */
static void encode_other_cores(struct counted_event *event, const char *name)
{
	pfm_pmu_info_t info;
	for (int number = 0; number < MOST_PMUS; number++)
		if (is_present(number, &info) && info.type == PFM_PMU_TYPE_CORE) {
			AUTO_FREE char *qualified = xasprintf("%s::%s", info.name, name);
			encode(event, qualified);
		}
}

static enum lookup resolve(struct counted_event *event, const char *name, struct error *error)
{
	/* A name with a slash or a comma is not libpfm's, which would read only a part of it. */
	if (strpbrk(name, "/,") || !pfm_usable())
		return LOOKUP_UNKNOWN;
	int status = encode(event, name);
	if (status == PFM_ERR_NOTFOUND || status == PFM_ERR_ATTR || status == PFM_ERR_INVAL)
		return LOOKUP_UNKNOWN;
	if (status != PFM_SUCCESS)
		return LOOKUP_FAIL(error, "libpfm says: %s; 'perfroi list %.*s' shows its forms",
				   pfm.pfm_strerror(status), (int)strcspn(name, ":."), name);
	if (event->kind == EVENT_CORE && pmu_cores().count > 1 && !strstr(name, "::"))
		encode_other_cores(event, name);
	if (!event->quantity.meaning && event->encodings.count >= pmu_cores().count)
		event->quantity.meaning = xstrdup(event_meaning(name));
	return LOOKUP_FOUND;
}

static void list_event(struct catalog *catalog, const pfm_pmu_info_t *pmu, int index)
{
	pfm_event_info_t event = { .size = sizeof event };
	if (pfm.pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	bool core = pmu->type == PFM_PMU_TYPE_CORE;
	AUTO_FREE char *name =
		xasprintf("%s%s%s", core ? "" : pmu->name, core ? "" : "::", event.name);
	size_t before = catalog->count;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };
		if (pfm.pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			catalog_add(catalog, "libpfm", xasprintf("%s:%s", name, mask.name),
				    mask.desc);
	}
	if (catalog->count == before)
		catalog_add(catalog, "libpfm", TAKE(name, NULL), event.desc);
}

static void list(struct catalog *catalog)
{
	pfm_pmu_info_t info;
	for (int number = 0; pfm_usable() && number < MOST_PMUS; number++)
		if (is_present(number, &info) && info.type != PFM_PMU_TYPE_OS_GENERIC)
			for (int i = info.first_event; i >= 0; i = pfm.pfm_get_event_next(i))
				list_event(catalog, &info, i);
}

const struct source pfm_source = { resolve, list, .own_modifiers = true };

#else

bool pfm_usable(void)
{
	return false;
}

const struct source pfm_source = { 0 };

#endif
