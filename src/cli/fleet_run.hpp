#pragma once

#include "cli/command.hpp"

namespace assay {

/// --nodes and --hostfile.
Options host_options();

Command fleet_run_command();

}  // namespace assay
