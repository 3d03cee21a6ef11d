#pragma once

// A saved report knows its checks only by name. This is what else their judge has to know of them.

#include <string>
#include <string_view>
#include <vector>

#include "core/report.hpp"

namespace assay {

/// In reports and profiles, a serving sweep counts as a check of this name.
inline constexpr const char* serving_check = "inference";

/// The built-in profile that every serving sweep is held against, whatever other profile is chosen.
inline constexpr const char* serving_profile = "serving";

struct CheckTraits {
  std::string_view check;

  /// The metrics that a PASS would seem to vouch for, so that it must tell where no limit was held against them.
  std::vector<std::string> speeds;

  bool in_a_level = true;  ///< a profile that requires all can ask for it
  bool on_devices = true;  ///< or else it needs none on the node that runs it
  bool importable = true;  ///< in a report with other tools' logs, its results come from those

  /// The built-in profile that always judges it. A rule of any other asks for its cases, even in a bench run.
  std::string_view own_profile;

  std::string if_unavailable = "Mend the cause and run the check again; `assay doctor` shows what this node lacks.";
  std::string if_unmeasured = if_unavailable;
};

/// Of those checks that differ from the defaults.
const std::vector<CheckTraits>& all_check_traits();

const CheckTraits& traits_of(std::string_view check);

/// True for a serving sweep alone, which needs no device on the node that ran it.
inline bool only_serves(const Report& report) {
  return report.scope.checks.size() == 1 && !traits_of(report.scope.checks.front().name).on_devices;
}

/// Whether other tools measured some of it, or all of it.
inline bool is_imported(const Report& report) { return !report.scope.imported.empty(); }
inline bool is_only_imported(const Report& report) { return report.scope.level == "import"; }

}  // namespace assay
