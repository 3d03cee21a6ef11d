#pragma once

#include "cli/command.hpp"
#include "monitor/settings.hpp"

namespace assay {

/// The options that `top` and `exporter` share.
Options sampler_options();
monitor::Settings sampler_settings(const Arguments& arguments);

}  // namespace assay
