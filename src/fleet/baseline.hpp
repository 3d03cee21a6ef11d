#pragma once

#include "fleet/fleet.hpp"

namespace assay::fleet {

struct Baseline {
  std::string profile;                ///< its YAML
  std::vector<std::string> left_out;  ///< the hosts that are not known to be healthy
};

/// A profile whose limits lie below the healthy nodes' medians, by `margin` percent or else by what the fleet's own
/// spread asks for. Throws InputError where there are too few of them, or they differ in model.
Baseline make_baseline(const Fleet& fleet, const std::string& name, std::optional<double> margin);

}  // namespace assay::fleet
