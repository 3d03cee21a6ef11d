#pragma once

#include "base/console.hpp"
#include "judge/sign_off.hpp"
#include "monitor/soak/journal.hpp"
#include "run/plan.hpp"

namespace assay::soak {

/// Finds the journal's devices in today's inventory by UUID, and selects those alone. Returns the journal's index of
/// each. Throws InputError where the journal is another node's.
std::map<int, int> match_devices(const Setup& setup, Inventory& inventory, bool simulated);

/// Samples and loads until the setup's duration has been watched, no device is left, or an interrupt is requested.
/// The request's knobs and `signing` are for the checks that need no load.
/// `late_starters` are warnings on the devices that answered only the second survey.
void watch(Backend& backend, const Inventory& inventory, const std::map<int, int>& devices, Journal& journal,
           const Request& request, const SignOff& signing, const std::vector<Finding>& late_starters, Console& console);

}  // namespace assay::soak
