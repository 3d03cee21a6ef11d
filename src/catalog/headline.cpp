#include "catalog/headline.hpp"

#include <algorithm>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "catalog/finding_words.hpp"
#include "catalog/part_identity.hpp"
#include "model/fleet_report.hpp"

namespace assay {
namespace {

/// Wrong data is graver than a stop, a stop than a state, and a state explains a low speed. What healthy nodes fail too
/// comes last.
auto gravity(const Finding& finding) {
  const Role role = catalog().metric(finding.metric).role;
  return std::tuple(!healthy_nodes_fail(finding), role == Role::WrongData, finding.metric.empty(),
                    !finding.diagnosis.empty(), role != Role::Speed);
}

Message who_failed(const Report& report, const std::vector<std::string>& subjects) {
  const std::string& first = subjects.front();
  if (subjects.size() > 1) return phrase("{} and {} more", first, subjects.size() - 1);
  const std::string serial = first == node_subject ? "" : identity_of(identities_in(report), first).serial;
  return serial.empty() ? verbatim(first) : phrase("{} (serial {})", first, serial);
}

Message what_failed(const Finding& finding) {
  if (!finding.value || finding.limit.empty()) return finding.message;
  if (finding.unit == "flag") return phrase("{}: {}", finding_title(finding), measured_text(finding));
  return phrase("{} measured {}, required {}", finding_title(finding), measured_text(finding), bound_text(finding));
}

Message failure_line(const Report& report, const Finding& finding, const std::vector<std::string>& subjects) {
  const bool is_whole = subjects.size() == 1 && (subjects.front() == node_subject || subjects.front() == fleet_subject);
  if (!finding.diagnosis.empty() && subjects.size() == 1)
    return phrase("{} {}", is_whole ? phrase("the node") : who_failed(report, subjects), finding.diagnosis);
  if (!finding.diagnosis.empty())
    return phrase("{} {} (so do {} more)", who_failed(report, {subjects.front()}), finding.diagnosis,
                  subjects.size() - 1);
  const Message what = what_failed(finding);
  if (catalog().metric(finding.metric).role == Role::Speed && !healthy_nodes_fail(finding) && subjects.size() == 1)
    return phrase("{} is too slow: {}", is_whole ? phrase("the node") : who_failed(report, subjects), what);
  return is_whole ? what : phrase("{}: {}", who_failed(report, subjects), what);
}

Message terms_with(const Report& report, TermResult::Result result) {
  std::vector<Message> names;
  for (const TermResult& term : report.terms) {
    if (term.result == result) names.push_back(phrase_from(term.term));
  }
  return join_messages(first_few(names, 5, names.size()), ", ");
}

Message why_failed(const Report& report) {
  const std::vector<Message> lines = failure_lines(report);
  if (lines.size() == 1) return lines.front();
  const bool is_usual = std::ranges::none_of(
      report.findings, [](const Finding& each) { return each.status == Status::Fail && !healthy_nodes_fail(each); });
  const Message terms = terms_with(report, TermResult::Result::Fail);
  if (is_usual && !terms.empty()) return phrase("these terms are not met: {}; see their notes", terms);
  return lines.size() == 2 ? phrase("{}; and 1 more failure", lines.front())
                           : phrase("{}; and {} more failures", lines.front(), lines.size() - 1);
}

Message why_incomplete(const Report& report) {
  if (report.interrupted) return phrase("nothing failed, but the run was stopped before its end");
  std::vector<Message> causes;
  for (const Finding& each : report.findings) {
    if (each.status == Status::Missing) add_once(causes, each.cause.empty() ? each.message : each.cause);
  }
  const Message terms = terms_with(report, TermResult::Result::Missing);
  if (causes.empty()) return phrase("nothing was judged");
  if (causes.size() == 1 || terms.empty()) return phrase("nothing failed, but evidence is missing: {}", causes.front());
  return phrase("nothing failed, but evidence is missing for: {}", terms);
}

Message why_passed(const Report& report) {
  if (is_comparison(report)) {
    const auto mended = std::ranges::count_if(
        report.findings, [](const Finding& each) { return each.rule.starts_with(mended_rule_prefix); });
    const std::size_t swapped = report.inventory.parts_of(swapped_kind).size();
    const auto warnings = std::ranges::count(report.findings, Status::Warn, &Finding::status);
    return join_messages({warnings > 0 ? phrase("nothing failed; warnings: {}", warnings) : phrase("nothing got worse"),
                          swapped > 0 ? phrase("parts swapped: {}", swapped) : Message(),
                          mended > 0 ? phrase("failures gone: {}", mended) : Message()},
                         "; ");
  }
  const auto count = [&](std::initializer_list<TermResult::Result> results) {
    return std::ranges::count_if(report.terms,
                                 [&](const TermResult& term) { return std::ranges::count(results, term.result) > 0; });
  };
  using enum TermResult::Result;
  const auto met = count({Pass, PassInPart, Warn}), waived = count({Waived}), in_part = count({PassInPart}),
             warned = count({Warn}), left = count({NotCovered});
  if (met < 2) return phrase("nothing failed");
  return join_messages(
      {waived > 0 ? phrase("{} terms are met, and {} waived", met, waived) : phrase("all {} tested terms are met", met),
       in_part > 0 ? phrase("{} tested only in part", in_part) : Message(),
       warned > 0 ? phrase("{} with a warning", warned) : Message(),
       left > 0 ? phrase("{} not tested", left) : Message()},
      "; ");
}

/// Returns "2 of 16 nodes failed", or nothing where no node has the verdict.
Message nodes_with(const Report& report, Verdict verdict) {
  const std::vector<const Part*> nodes = report.inventory.parts_of(node_kind);
  std::vector<std::string> names;
  for (const Part* node : nodes) {
    if (fact(node->facts, "verdict") == verdict_names[verdict]) names.push_back(node->name);
  }
  if (names.empty()) return {};
  if (verdict == Verdict::Pass) return phrase("{} of {} nodes pass", names.size(), nodes.size());
  return verdict == Verdict::Fail ? phrase("{} of {} nodes failed", names.size(), nodes.size())
                                  : phrase("{} of {} nodes lack evidence", names.size(), nodes.size());
}

}  // namespace

const Finding* main_failure(const Report& report, std::string_view subject) {
  const Finding* main = nullptr;
  for (const Finding& each : report.findings) {
    if (each.status == Status::Fail && each.subject == subject && (main == nullptr || gravity(each) > gravity(*main)))
      main = &each;
  }
  return main;
}

std::vector<Message> failure_lines(const Report& report) {
  std::vector<const Finding*> failures;
  for (const Finding& each : report.findings) {
    if (each.status == Status::Fail) failures.push_back(&each);
  }
  std::ranges::stable_sort(failures, std::greater(), [](const Finding* each) { return gravity(*each); });

  struct Group {
    const Finding* first;
    std::vector<std::string> subjects;
  };
  std::vector<Group> groups;
  std::set<std::string> explained;
  for (const Finding* each : failures) {
    // A part's further failures mostly follow from its first. A whole node's do not.
    const bool is_part = is_fleet(report) ? contains(each->subject, "/") : each->subject != node_subject;
    if (is_part && !healthy_nodes_fail(*each) && !explained.insert(each->subject).second) continue;
    auto group = std::ranges::find(groups, each->rule, [](const Group& other) { return other.first->rule; });
    if (group == groups.end()) group = groups.insert(group, {each});
    if (!is_among(each->subject, group->subjects)) group->subjects.push_back(each->subject);
  }
  std::vector<Message> lines;
  for (const Group& group : groups) lines.push_back(failure_line(report, *group.first, group.subjects));
  return lines;
}

Message headline(const Report& report) {
  const Verdict verdict = report.verdict();
  const Message why = verdict == Verdict::Fail   ? why_failed(report)
                      : verdict == Verdict::Pass ? why_passed(report)
                                                 : why_incomplete(report);
  return is_fleet(report) ? join_messages({nodes_with(report, verdict), why}, "; ") : why;
}

}  // namespace assay
