/* The input is a vendor's JSON file. */
#include <stdlib.h>

#include "events/vendor.h"
#include "results/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	CLEANUP(records_finish) struct records records = { 0 };
	struct error error = { 0 };
	records_parse(&records, text, &error);
	EACH(record, records) {
		free(vendor_terms(record, "name", &error));
		free(vendor_pmu(properties_get(record, "Unit") ?: ""));
	}
	return 0;
}
