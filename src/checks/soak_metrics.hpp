#pragma once

#include <vector>

#include "core/measurement.hpp"

/// What `assay soak` yields. It is no check that a level runs, but profiles judge it like one.
namespace assay::soak_metric {

extern const Metric duration, gap, unwatched, day, ecc_single, ecc_double, remapped, remap_pending, remap_failed,
    pcie_replays, link_errors, links_lost, xids, alarm, temperature, memory_temperature, power, over_limit, clock_event,
    loads, loads_missed, load_failures;

std::vector<Metric> all();

}  // namespace assay::soak_metric
