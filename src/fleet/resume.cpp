#include "fleet/resume.hpp"

#include <algorithm>

#include "codec/report_json.hpp"
#include "core/fleet_report.hpp"
#include "fleet/fleet.hpp"
#include "os/files.hpp"

namespace assay::fleet {

std::set<std::string> reopen(const RunFolder& folder, const Reader& reader) {
  Fleet fleet;
  fleet.load({folder.path()}, reader);
  const Report result = merge(fleet);
  if (!path_exists(folder.result())) write_atomically(folder.result(), to_json(result));  // the run was killed

  std::set<std::string> passed, settled, standing;
  for (const Part* node : result.inventory.parts_of(node_kind)) {
    if (fact(node->facts, "verdict") == verdict_names[Verdict::Pass]) passed.insert(node->name);
  }
  for (const auto& [host, node] : fleet.nodes) {
    if (node.verdict != Verdict::Pass) continue;
    settled.insert(host);
    standing.insert(fact(node.facts, "report"));
  }
  for (const Trial& trial : fleet.trials) {
    const auto has_passed = [&](const std::string& host) { return passed.contains(host); };
    if (trial.is_clean() && std::all_of(trial.hosts.begin(), trial.hosts.end(), has_passed))
      standing.insert(trial.folder);
  }

  std::vector<std::string> replaced{folder.result()};
  for (const std::string& file : folder.node_reports()) {
    if (!standing.contains(file)) replaced.insert(replaced.end(), {file, file.substr(0, file.rfind('.')) + ".log"});
  }
  for (const RunFolder::SavedTrial& trial : folder.trials()) {
    if (!standing.contains(trial.folder)) replaced.push_back(trial.folder);
  }
  folder.set_aside(replaced);
  return settled;
}

}  // namespace assay::fleet
