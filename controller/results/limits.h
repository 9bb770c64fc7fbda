/* The limits of a result, past which its reports would take time or memory out of proportion. */
#pragma once

#include "results/model.h"

constexpr size_t MAX_EVENT_COUNT = 8192;
constexpr size_t MAX_METRIC_COUNT = 8192;
constexpr size_t MAX_PARAM_COUNT = 256;
constexpr size_t MAX_PROFILE_COUNT = 1024;

[[nodiscard]] bool result_check_limits(const struct result *result, struct error *error);
