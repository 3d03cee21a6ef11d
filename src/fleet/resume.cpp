#include "fleet/resume.hpp"

#include <algorithm>

#include "codec/report_json.hpp"
#include "core/fleet_report.hpp"
#include "fleet/fleet.hpp"
#include "os/files.hpp"

namespace assay::fleet {

std::set<std::string> reopen(const RunFolder& folder, const Reader& reader, const std::set<std::string>& away) {
  Fleet fleet;
  fleet.load({folder.path()}, reader);
  const Report result = merge(fleet);
  if (!path_exists(folder.result())) write_atomically(folder.result(), to_json(result));  // the run was killed

  std::set<std::string> passed, convicted, settled, standing;
  for (const Part* node : result.inventory.parts_of(node_kind)) {
    if (fact(node->facts, "verdict") == verdict_names[Verdict::Pass]) passed.insert(node->name);
    if (fact(node->facts, "verdict") == verdict_names[Verdict::Fail] && away.contains(node->name))
      convicted.insert(node->name);
  }
  for (const auto& [host, node] : fleet.nodes) {
    if (node.verdict != Verdict::Pass && !convicted.contains(host)) continue;
    settled.insert(host);
    standing.insert(fact(node.facts, "report"));
  }
  for (const Trial& trial : fleet.trials) {
    const auto is_convicted = [&](const std::string& host) { return convicted.contains(host); };
    const auto is_decided = [&](const std::string& host) { return passed.contains(host) || is_convicted(host); };
    if ((trial.is_clean() || std::any_of(trial.hosts.begin(), trial.hosts.end(), is_convicted)) &&
        std::all_of(trial.hosts.begin(), trial.hosts.end(), is_decided))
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
