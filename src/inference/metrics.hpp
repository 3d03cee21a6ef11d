#pragma once

#include "core/measurement.hpp"

namespace assay::inference {

/// What a serving sweep yields.
std::vector<Metric> metrics();

}  // namespace assay::inference
