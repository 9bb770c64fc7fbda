/* The findings beside the kernel's claims: for people, and among a result's settings. */
#pragma once

#include "probe/findings.h"

void summary_print(const struct findings *findings, const struct claims *claims, FILE *out);
/* Adds settings such as probe_l1_size and sysfs_l1_size, but none for what is not known. */
void summary_record(const struct findings *findings, const struct claims *claims,
		    struct properties *settings);
