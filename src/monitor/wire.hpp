#pragma once

#include <string>
#include <string_view>

#include "monitor/state.hpp"

namespace assay::monitor {

/// The bytes of a DeviceState, HostState or Snapshot, for a worker's parent. They are never stored.
template <class State>
std::string to_bytes(const State& state);
template <class State>
State from_bytes(std::string_view bytes);

}  // namespace assay::monitor
