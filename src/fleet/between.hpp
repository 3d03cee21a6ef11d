#pragma once

#include "fleet/fleet.hpp"

namespace assay::fleet {

/// The hosts that a check between nodes is for: "rdma", "nccl", or "whole" for NCCL on all of them at once.
/// Each stage leaves out those that the stages before it found unfit, since they would only spoil their partners.
std::vector<std::string> hosts_for(const Fleet& fleet, const std::string& stage);

/// The test of NCCL on more than two nodes, if there was one.
const Trial* whole_trial(const Fleet& fleet);

/// Adds the findings, figures, ports and coverage of the tests between nodes.
void report_between(const Fleet& fleet, Report& report);

}  // namespace assay::fleet
