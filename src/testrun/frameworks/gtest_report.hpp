#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::testrun {

/// GtestCase is one case of the JSON file that GoogleTest writes for a listing or a run.
struct GtestCase {
  std::string name;  ///< with its suite's
  bool ran = false, failed = false, skipped = false;
  bool never_began = false;  ///< a global environment skipped, and GoogleTest still calls the case completed
};

/// Throws InputError.
std::vector<GtestCase> parse_gtest_report(std::string_view text);

}  // namespace assay::testrun
