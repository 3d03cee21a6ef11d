#pragma once

#include <string_view>

namespace assay {

/// Whether the ACS settings in a switch port's configuration space send peer traffic up to the root complex.
bool redirects_peer_traffic(std::string_view config);

}  // namespace assay
