/* libperfroi: the header's functions with external linkage, for other languages to call. */
#define PERFROI_API __attribute__((visibility("default")))
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#include <perfroi.h>
