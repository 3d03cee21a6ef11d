#pragma once

#include "monitor/state.hpp"
#include "monitor/top/line.hpp"

namespace assay::top {

struct Node {
  std::string name;
  bool simulated = false;
};

Line title_line(const Node& node, const monitor::Snapshot& snapshot, const Display& display);

/// A heading, a line a device with as many columns as fit, and a line for the host.
Page device_table(const monitor::Snapshot& snapshot, const Display& display);

/// What the table has no room for: each device's problems in full, and its partitions.
Page device_remarks(const monitor::Snapshot& snapshot);

Page device_detail(const monitor::DeviceState& device);

/// A line of a detail page.
Line field_line(std::string_view name, std::string_view value, Tone tone = Tone::Plain);

}  // namespace assay::top
