#pragma once

#include "checks/check.hpp"
#include "core/check_traits.hpp"
#include "inference/metrics.hpp"

namespace assay {

/// Every metric that a report or a profile may name: the checks', and those of a serving sweep.
inline Catalog report_catalog() {
  Catalog catalog = metric_catalog();
  for (const Metric& metric : inference::metrics()) catalog.entries.push_back({metric, serving_check});
  return catalog;
}

}  // namespace assay
