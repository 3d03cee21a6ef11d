#pragma once

#include "fleet/trial.hpp"

namespace assay::fleet {

/// What the pairs of one check say about each node and port.
struct Blame {
  std::vector<Finding> findings;
  std::set<std::string> open;     ///< hosts that another partner could clear or convict
  std::set<std::string> guilty;   ///< hosts with a part that fails, or gives no result, with good partners
  std::set<std::string> excused;  ///< hosts without the hardware or the tool
};

/// An end is cleared of a problem by one sighting without it. It is convicted where it has the problem with every
/// partner, which are at least two, and one of them is cleared. What neither end explains stays on the pair.
/// Each of `hosts` needs a sighting.
Blame assign_blame(const std::string& check, const std::vector<Trial>& trials, const std::vector<std::string>& hosts);

/// Disjoint pairs that give open hosts the best partners they have not met. None when nothing more can be learnt.
std::vector<std::vector<std::string>> plan_retests(const std::string& check, const std::vector<Trial>& trials,
                                                   const std::vector<std::string>& hosts,
                                                   std::map<std::string, int>& retests_so_far);

}  // namespace assay::fleet
