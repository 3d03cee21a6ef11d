#pragma once

#include "cli/command.hpp"
#include "fleet/campaign.hpp"

namespace assay {

/// --nodes and --hostfile.
Options host_options();

/// Those of `accept` that mean the same on every node.
Options forwarded_options();

/// Fills in the campaign's commands and each node's flags from those options and --config. All that a node would
/// refuse is refused here, before any is started. Returns the profile to judge by, or "".
std::string plan_commands(const Arguments& arguments, fleet::Campaign& campaign);

Command fleet_run_command();

/// The option by which `now` may test less on a node than `before` did, or "".
std::string narrowed_option(const Arguments& before, const Arguments& now);

}  // namespace assay
