/* Hardware breakpoints: mem:ADDRESS[/LENGTH][:ACCESS]. */
#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "events/source.h"

static bool parse_access(const char *letters, uint32_t *access)
{
	static const char kinds[] = "rwx"; /* in the order of the HW_BREAKPOINT_ bits */
	for (*access = 0; *letters; letters++) {
		const char *kind = strchr(kinds, tolower((unsigned char)*letters));
		if (!kind)
			return false;
		*access |= 1U << (kind - kinds);
	}
	return *access && *access <= HW_BREAKPOINT_X;
}

static enum lookup resolve(struct counted_event *event, const char *name, struct error *error)
{
	if (strncasecmp(name, "mem:", 4) != 0)
		return LOOKUP_UNKNOWN;
	uint64_t address, length = 0;
	uint32_t access = HW_BREAKPOINT_RW;
	const char *rest = event_number(name + 4, &address);
	if (rest && *rest == '/') {
		rest = event_number(rest + 1, &length);
		if (!length || length > HW_BREAKPOINT_LEN_8)
			return LOOKUP_FAIL(error, "a breakpoint's length is from 1 to 8 bytes");
	}
	if (!rest || (*rest && (*rest != ':' || !parse_access(rest + 1, &access))))
		return LOOKUP_FAIL(error, "a breakpoint is mem:0xADDRESS[/LENGTH][:ACCESS], "
					  "and its access r, w, rw or x");
	if (!length)
		length = access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	event->kind = EVENT_BREAKPOINT;
	APPEND(event->encodings)->attr = (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = access,
		.bp_addr = address,
		.bp_len = length,
	};
	return LOOKUP_FOUND;
}

const struct source breakpoint_source = { resolve };
