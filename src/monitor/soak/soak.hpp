#pragma once

#include "acceptance/report_file.hpp"
#include "judge/sign_off.hpp"
#include "run/plan.hpp"

namespace assay::soak {

/// SoakRequest is what `assay soak` was asked to do.
struct SoakRequest {
  Request run;  ///< only its knobs, devices, deadline, node name, shared flags and `force` count
  std::string journal, report_path;
  bool resume = false;

  /// Those of "duration", "turn", "load" and "clock" that the user gave. They replace the defaults, or a resumed
  /// journal's.
  Facts settings;
  std::string profile;  ///< likewise, where it is not empty
  SignOff signing;
};

/// Watches the node, and judges, saves and shows the report. Returns the exit code. Throws InputError.
int run_soak(Backend& backend, const SoakRequest& request, Console& console, const acceptance::ShowReport& show);

}  // namespace assay::soak
