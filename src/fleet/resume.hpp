#pragma once

#include <set>

#include "fleet/run_folder.hpp"
#include "fleet/skim.hpp"

namespace assay::fleet {

/// The reports in which something failed, with those that a resume has replaced.
std::vector<std::string> failed_reports(const RunFolder& folder, const Reader& saved);

/// Whether the run's result is a FAIL, or was one before a resume. Pairs can fail where each side's report passes.
bool has_failed(const RunFolder& folder, const Reader& saved);

/// A failure in these reports that is none when `judging` reads the same evidence, as "gpu02/gpu3 (copy.d2d)"; or "".
std::string forgiven_failure(const std::vector<std::string>& files, const Reader& saved, const Reader& judging);

/// Sets aside the evidence that a resumed run is to replace: the reports that did not pass, and the tests between
/// nodes that one without a PASS took part in. What convicted a host that is now `away` stands, as nothing
/// can replace it. Returns the hosts whose own reports stand.
std::set<std::string> reopen(const RunFolder& folder, const Reader& reader, const std::set<std::string>& away);

}  // namespace assay::fleet
