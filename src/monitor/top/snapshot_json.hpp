#pragma once

#include "monitor/top/device_view.hpp"

namespace assay::top {

/// A figure that is not known is null.
std::string to_json(const Node& node, const monitor::Snapshot& snapshot, bool one_line);

}  // namespace assay::top
