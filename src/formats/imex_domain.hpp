#pragma once

#include <string>
#include <string_view>

namespace assay {

/// Returns the domain's status from `nvidia-imex-ctl -N -j`, in capitals, and "" where it has none.
std::string imex_domain_status(std::string_view output);

}  // namespace assay
