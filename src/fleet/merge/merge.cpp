#include <algorithm>

#include "base/pairing.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "fleet/condense.hpp"
#include "fleet/merge/answers.hpp"
#include "fleet/merge/network_report.hpp"
#include "fleet/merge/outliers.hpp"
#include "fleet/merge/terms.hpp"
#include "fleet/merge/unequal_evidence.hpp"
#include "fleet/network_checks.hpp"
#include "judge/judge.hpp"
#include "judge/term.hpp"
#include "model/fleet_report.hpp"
#include "os/clock.hpp"

namespace assay::fleet {
namespace {

/// Supplement is what the tests between nodes add to one node's own report.
struct Supplement {
  std::set<std::string> rules, firmware;
  std::map<std::string, Message> gaps;
  std::vector<Finding> own_problems;
};

std::map<std::string, Supplement> supplements_of(const Fleet& fleet) {
  std::map<std::string, Supplement> all;
  for (const NetworkTest& test : fleet.network_tests) {
    for (const Finding& finding : test.own_problems) all[host_of(finding.subject)].own_problems.push_back(finding);
    for (const Part& port : test.ports) all[host_of(port.name)].firmware.insert(fact(port.facts, "firmware"));
    if (test.check != port_test.name || test.links.size() < 2) continue;
    for (const std::string& host : test.hosts) {
      all[host].rules.insert(test.rules.begin(), test.rules.end());
      all[host].gaps.insert(test.gaps.begin(), test.gaps.end());
    }
  }
  return all;
}

/// FleetTerm is one row of the coverage table over all nodes. Its gaps are told apart and counted by their clauses.
struct FleetTerm {
  Term row;
  std::set<std::string> clauses;

  /// Adds the clauses that are new, except for those that hold `closed`. Returns whether any did.
  bool add_gap(const Message& gap, const std::string& closed) {
    constexpr std::size_t most_clauses = 12;
    const std::vector<std::string> all = split(gap.text(), ';');
    std::vector<std::string> kept;
    bool any_closed = false;
    for (const std::string& clause : all) {
      if (!closed.empty() && contains(clause, closed)) {
        any_closed = true;
      } else if (clauses.size() < most_clauses && clauses.insert(clause).second) {
        kept.push_back(clause);
      }
    }
    row.add_gap(kept == all ? gap : Message(Message::Kind::Stored, join(kept, "; ")));
    return any_closed;
  }
};

class Merger {
 public:
  explicit Merger(const Fleet& fleet) : fleet_(fleet) {}

  Report run() {
    report_ = {.assay_version = version(),
               .node = fleet_subject,
               .simulated = fleet_.simulated(),
               .kind = Report::Kind::Fleet};
    report_.findings = fleet_.remarks;
    std::map<std::string, Supplement> supplements = supplements_of(fleet_);
    for (const auto& [host, node] : fleet_.nodes) add_node(node, supplements[host]);
    sum_up_scope();
    report_unequal_evidence(fleet_, report_);
    for (const FleetTerm& term : terms_) report_.coverage.push_back(term.row.summary());
    const std::size_t before_network = report_.findings.size();
    report_network_tests(fleet_, report_);
    const std::vector<Finding> between_nodes(report_.findings.begin() + before_network, report_.findings.end());
    report_figures(fleet_, report_);
    report_answers(fleet_, report_);
    for (Finding& finding : judge_drift(fleet_.rules, report_.inventory.parts_of(node_kind)))
      report_.findings.push_back(std::move(finding));
    sign_off_fleet(fleet_, report_);
    recall_earlier_failures();
    list_failed_ports();
    give_verdicts();
    sum_up_fleet_terms(fleet_, between_nodes, report_);
    return std::move(report_);
  }

 private:
  void add_node(const Node& node, Supplement& more) {
    Part& part = report_.inventory.parts.emplace_back(Part{node_kind, node.host, node.facts});
    more.firmware.erase("");
    if (!more.firmware.empty())
      part.facts[card_firmware_fact] = join({more.firmware.begin(), more.firmware.end()}, ", ");
    add_devices(node);
    node.caveats.add_to(report_);
    report_.measurements.insert(report_.measurements.end(), node.singular.begin(), node.singular.end());
    for (const Finding& finding : node.problems) {
      const bool supplied = !finding.cause.empty() && finding.subject == node.host &&
                            check_of(finding) == port_test.name && more.rules.contains(finding.rule);
      if (!supplied) report_.findings.push_back(finding);
    }
    for (Finding& finding : condense(std::move(more.own_problems), node.host))
      report_.findings.push_back(std::move(finding));
    if (node.passed > 0) {
      report_.findings.push_back(
          {"fleet.node", node.host, Status::Pass, phrase("{} findings of the node's own report passed", node.passed)});
    }
    for (const Coverage& term : node.coverage) add_coverage(term, more);
    if (!node.tested) untested_.push_back(node.host);
  }

  /// Two names that lead to one machine leave another machine untested.
  void add_devices(const Node& node) {
    std::string twin;
    for (const DeviceInfo& info : node.devices) {
      report_.inventory.devices.push_back(info);
      if (!info.uuid.empty() && !owners_.try_emplace(info.uuid, node.host).second) twin = owners_[info.uuid];
    }
    if (twin.empty() || twin == node.host) return;
    report_.findings.push_back({.rule = "fleet.same_machine",
                                .subject = node.host,
                                .message = phrase("its devices are those of {}, so one machine was tested twice", twin),
                                .action = phrase("See where each of the two names leads.")});
  }

  void add_coverage(const Coverage& own, const Supplement& more) {
    auto term = std::ranges::find_if(terms_, [&](const FleetTerm& each) { return each.row.name == own.term; });
    if (term == terms_.end()) term = terms_.insert(term, FleetTerm{{own.term}});
    term->row.any_evidence |= own.extent == Coverage::Extent::Covered || own.extent == Coverage::Extent::Partly;
    // The gaps that ask for the port test are closed by its runs between nodes, as far as those got.
    const std::string closed = more.rules.empty() ? "" : " " + port_test.name;
    bool any_closed = false;
    for (const Message& gap :
         own.gaps.kind() == Message::Kind::List && own.gaps.id() == "; " ? own.gaps.arguments() : std::vector{own.gaps})
      any_closed |= term->add_gap(gap, closed);
    if (!any_closed) return;
    term->row.any_evidence = true;
    if (more.gaps.contains(own.term)) term->add_gap(more.gaps.at(own.term), "");
  }

  void sum_up_scope() {
    std::map<std::string, std::set<std::string>> values;
    Scope& scope = report_.scope;
    for (const auto& [host, node] : fleet_.nodes) {
      if (!node.tested) continue;
      for (const char* key : {"level", "profile", "started"}) values[key].insert(fact(node.facts, key));
      scope.chosen_checks |= node.scope.chosen_checks || node.scope.bench;
      scope.chosen_devices |= node.scope.chosen_devices;
      if (!node.scope.imported.empty()) scope.imported.push_back(host);
      for (const PlannedCheck& check : node.scope.checks) {
        const auto same = std::find_if(scope.checks.begin(), scope.checks.end(),
                                       [&](const PlannedCheck& each) { return each.name == check.name; });
        if (same == scope.checks.end()) {
          scope.checks.push_back(check);
        } else if (check.changed.size() > same->changed.size()) {
          *same = check;
        }
      }
    }
    warn_of_lesser_runs();
    const auto all = [&](const char* key) {
      return values[key].empty() ? "none" : join({values[key].begin(), values[key].end()}, " and ");
    };
    scope.level = all("level");
    report_.profile = all("profile");
    report_.started = values["started"].empty() ? utc_timestamp() : *values["started"].begin();
    for (FleetTerm& term : terms_) {
      if (!untested_.empty()) term.row.add_gap(phrase("no report of {}", fold_hostlist(untested_)));
    }
  }

  /// The fleet's scope is the sum of its nodes', and must not vouch for checks that one of them never ran.
  void warn_of_lesser_runs() {
    for (const auto& [host, node] : fleet_.nodes) {
      std::vector<std::string> lacking;
      for (const PlannedCheck& check : report_.scope.checks) {
        if (node.tested && node.scope.find(check.name) == nullptr) lacking.push_back(check.name);
      }
      if (lacking.empty()) continue;
      const Message cause = phrase("other nodes ran these checks, and it did not: {}", join(lacking, ", "));
      report_.findings.push_back({.rule = "fleet.scope",
                                  .subject = host,
                                  .status = Status::Warn,
                                  .message = cause,
                                  .cause = cause,
                                  .action = phrase("Test all nodes alike.")});
    }
  }

  std::set<std::string> failed_subjects() const {
    std::set<std::string> subjects;
    for (const Finding& finding : report_.findings) {
      if (finding.status == Status::Fail) subjects.insert(finding.subject);
    }
    return subjects;
  }

  /// Trying until it passes must not hide a fault that comes and goes.
  void recall_earlier_failures() {
    std::set<std::string> told = failed_subjects();
    for (const auto& [serial, failure] : fleet_.damaged_parts) {
      const std::vector<DeviceInfo>& devices = report_.inventory.devices;
      const auto same = std::ranges::find(devices, serial, &DeviceInfo::serial);
      if (serial.empty() || same == devices.end() || !told.insert(same->subject).second) continue;
      Finding& kept = report_.findings.emplace_back(failure);
      kept.subject = same->subject;
      if (kept.message.id() != phrase("it failed before the run was resumed: {}", "").id())
        kept.message = phrase("it failed before the run was resumed: {}", failure.message);
    }
    for (const Finding& earlier : fleet_.earlier_failures) {
      if (!told.insert(earlier.subject).second) continue;
      report_.findings.push_back(
          {.rule = "fleet.failed_before",
           .subject = earlier.subject,
           .status = Status::Warn,
           .message = phrase("it failed before the run was resumed: {}", earlier.message),
           .action = phrase("Unless it was mended meanwhile, take it for a fault that comes and goes.")});
    }
  }

  void list_failed_ports() {
    std::set<std::string> failed = failed_subjects();
    const auto list = [&](const std::vector<Part>& ports) {
      for (const Part& port : ports) {
        if (failed.erase(port.name) > 0) report_.inventory.parts.push_back(port);
      }
    };
    for (const auto& [host, node] : fleet_.nodes) list(node.cards);
    for (const NetworkTest& test : fleet_.network_tests) {
      list(test.ports);
      list(test.ports_down);
    }
  }

  /// A failure that stays on a pair of nodes fails neither node, and lets neither pass.
  void give_verdicts() {
    std::map<std::string, Status> worst;
    for (const Finding& finding : report_.findings) {
      const std::string host = host_of(finding.subject), other = host_of(ends_of(finding.subject).second);
      const bool shared = !other.empty() && other != host;
      for (const std::string& each : {host, other})
        worst[each] = std::max(worst[each], shared ? std::min(finding.status, Status::Missing) : finding.status);
    }
    for (Part& part : report_.inventory.parts) {
      if (part.kind != node_kind) continue;
      part.facts["verdict"] = verdict_names[worst[part.name] == Status::Fail      ? Verdict::Fail
                                            : worst[part.name] == Status::Missing ? Verdict::Incomplete
                                                                                  : Verdict::Pass];
    }
  }

  const Fleet& fleet_;
  Report report_;
  std::vector<FleetTerm> terms_;
  std::vector<std::string> untested_;
  std::map<std::string, std::string> owners_;  ///< by device UUID
};

}  // namespace

Report merge(const Fleet& fleet) { return Merger(fleet).run(); }

}  // namespace assay::fleet
