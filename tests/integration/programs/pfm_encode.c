/* Prints libpfm's own encodings of each argument: type, config, config1 and whole register. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return 1;
	for (int i = 1; i < argc; i++) {
		struct perf_event_attr attr = { .size = sizeof attr };
		pfm_perf_encode_arg_t perf = { .attr = &attr, .size = sizeof perf };
		pfm_pmu_encode_arg_t raw = { .size = sizeof raw };
		if (pfm_get_os_event_encoding(argv[i], PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					      &perf) ||
		    pfm_get_os_event_encoding(argv[i], PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &raw))
			continue;
		printf("%s %u %#llx %#llx %d %d %#llx\n", argv[i], attr.type,
		       (unsigned long long)attr.config, (unsigned long long)attr.config1,
		       attr.exclude_user, attr.exclude_kernel, (unsigned long long)raw.codes[0]);
		free(raw.codes);
	}
	return 0;
}
