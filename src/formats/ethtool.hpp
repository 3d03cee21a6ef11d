#pragma once

#include <map>
#include <string>
#include <string_view>

namespace assay {

/// The counts of pause frames in the output of `ethtool -S`, by name.
std::map<std::string, double> pause_counters(std::string_view output);

}  // namespace assay
