#pragma once

#include <set>

#include "fleet/run_folder.hpp"
#include "fleet/skim.hpp"

namespace assay::fleet {

/// Sets aside the evidence that a resumed run is to replace: the reports that did not pass, and the tests between
/// nodes that one without a PASS took part in. What convicted a host that is now `away` stands, as nothing
/// can replace it. Returns the hosts whose own reports stand.
std::set<std::string> reopen(const RunFolder& folder, const Reader& reader, const std::set<std::string>& away);

}  // namespace assay::fleet
