#include "fleet/compare/sweeps.hpp"

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "base/units.hpp"
#include "catalog/serving.hpp"
#include "judge/fleet_judge.hpp"
#include "judge/term.hpp"
#include "model/fleet_report.hpp"

namespace assay::fleet {
namespace {

/// These settings change the work, and so every figure.
constexpr const char* workload_settings =
    "model api prompts trace trace-speed trace-block-size multiplier num-prompts duration range-ratio ignore-eos "
    "extra-body text-prompts prefix-len num-prefixes turns burstiness";

Message point_title(const Measurement& figure) {
  const Labels& labels = figure.labels;
  std::vector<Message> parts{phrase("{} in, {} out", fact(labels, "input"), fact(labels, "output"))};
  if (labels.contains("concurrency")) parts.push_back(phrase("concurrency {}", labels.at("concurrency")));
  if (labels.contains("request_rate")) parts.push_back(verbatim(labels.at("request_rate") + " requests/s"));
  parts.push_back(verbatim(fact(labels, "figure")));
  return phrase("{} ({})", phrase_from(catalog().metric(figure.metric).title), join_messages(parts, ", "));
}

/// Figures are joined by their point's lengths, concurrency and rate, and not by the number of its group. Groups that
/// are alike are told apart by their order.
using FigureKey = std::tuple<std::string, Labels, int>;

std::vector<std::pair<FigureKey, const Measurement*>> keyed_figures(const Report& report, const Facts& settings) {
  std::vector<std::pair<FigureKey, const Measurement*>> figures;
  std::map<std::pair<std::string, Labels>, int> seen;
  for (const Measurement& each : report.measurements) {
    if (!is_of_a_sweep(each) || !is_comparable(each)) continue;
    Labels labels = each.labels;
    labels.erase("group");
    labels.emplace("request_rate", fact(settings, "request-rate"));  // where version 0.1 kept it
    figures.push_back({{each.metric, labels, seen[{each.metric, labels}]++}, &each});
  }
  return figures;
}

class SweepComparer {
 public:
  SweepComparer(const Report& before, const Report& now, const FleetRules& rules, Report& comparison)
      : before_(before), now_(now), rules_(rules), comparison_(comparison) {}

  bool run() {
    compare_settings();
    compare_points();
    compare_answers();
    return any_compared_;
  }

 private:
  struct Counts {
    std::size_t compared = 0, not_measured_again = 0;
    bool any_worse = false;
    Message gap;
  };

  void add(const std::string& rule, Status status, const Message& message, const Message& action = {}) {
    comparison_.findings.push_back({.rule = rule,
                                    .subject = std::string(node_subject),
                                    .status = status,
                                    .message = message,
                                    .cause = status == Status::Missing ? message : Message(),
                                    .action = action});
  }

  void compare_settings() {
    if (now_.scope.find(serving_check) == nullptr) return;
    std::vector<Message> differences;
    // What a file holds counts, and its name only for a report that does not tell.
    const bool by_digest = old_settings_.contains("file-digest") && new_settings_.contains("file-digest");
    if (by_digest && old_settings_.at("file-digest") != new_settings_.at("file-digest"))
      differences.push_back(phrase("the file of prompts has other contents"));
    for (const std::string& key : split(workload_settings, ' ')) {
      if (by_digest && is_among(key, {"prompts", "trace"})) continue;
      const std::string was = fact(old_settings_, key), is = fact(new_settings_, key);
      if (was != is) differences.push_back(phrase("{} is '{}', was '{}'", key, is, was));
    }
    same_work_ = differences.empty();
    if (same_work_) return;
    add("compare.workload", Status::Missing,
        phrase("the two sweeps did not do the same work: {}", join_messages(differences, "; ")),
        phrase("Sweep again with the old report's flags. Until then, a change blames nothing."));
  }

  bool client_was_slow(const Measurement& figure) const {
    return std::any_of(now_.findings.begin(), now_.findings.end(), [&](const Finding& each) {
      return each.status != Status::Pass && each.metric.starts_with("inference.client_") &&
             std::includes(figure.labels.begin(), figure.labels.end(), each.labels.begin(), each.labels.end());
    });
  }

  bool has_other_limits(const Measurement& old, const Measurement& now) const {
    return old.metric.starts_with("inference.slo_")
               ? fact(old_settings_, "slo") != fact(new_settings_, "slo")
               : old.metric == "inference.goodput" && old.detail.text() != now.detail.text();
  }

  void compare_points() {
    const auto listed = keyed_figures(now_, new_settings_);
    const std::map<FigureKey, const Measurement*> current(listed.begin(), listed.end());
    std::map<std::string, Counts> by_metric;
    for (const auto& [key, old] : keyed_figures(before_, old_settings_)) {
      if (!old->reading.value || old->metric == changed_answers_metric) continue;
      Counts& counts = by_metric[old->metric];
      const FleetRule& rule = *rules_.find(FleetRule::Against::Earlier, old->metric);
      const auto found = current.find(key);
      if (!rule.enabled) {
        counts.gap = switched_off(rule);
      } else if (found == current.end() || !found->second->reading.value || has_other_limits(*old, *found->second)) {
        ++counts.not_measured_again;
      } else {
        ++counts.compared;
        counts.any_worse |= compare_figure(rule, *old, *found->second);
      }
    }
    for (const auto& [metric, counts] : by_metric) {
      Term term{metric, counts.compared > 0};
      term.add_gap(counts.gap);
      if (counts.not_measured_again > 0)
        term.add_gap(phrase("{} old figures were not measured again", counts.not_measured_again));
      comparison_.coverage.push_back(term.summary());
      if (counts.compared > 0 && !counts.any_worse) {
        add(finding_id(FleetRule::Against::Earlier, metric), Status::Pass,
            phrase("none of {} figures got worse", counts.compared));
      }
    }
  }

  /// Returns whether it got worse.
  bool compare_figure(const FleetRule& rule, const Measurement& old, const Measurement& now) {
    any_compared_ = true;
    Change change = judge_change(rule, old, now);
    if (change.summary.empty()) return false;
    for (const Measurement* side : {&now, &old}) {
      Measurement& kept = comparison_.measurements.emplace_back(
          Measurement{now.metric, now.subject, now.unit, now.labels, side->reading});
      kept.labels["report"] = side == &now ? "new" : "old";
      if (side == &now) kept.detail = change.summary;
    }
    if (change.finding.status == Status::Pass) return change.worse;
    Finding& finding = comparison_.findings.emplace_back(std::move(change.finding));
    finding.message = phrase("{}: {}, was {} ({})", point_title(now), format_quantity(*now.reading.value, now.unit),
                             format_quantity(*old.reading.value, now.unit), change.summary);
    if (finding.status == Status::Fail && !same_work_) finding.status = Status::Warn;
    if (finding.status == Status::Fail && client_was_slow(now)) {
      finding.status = Status::Missing;
      finding.cause = phrase("the client may have been the bottleneck");
      finding.action = phrase("Give assay a processor of its own, and sweep again.");
    }
    return true;
  }

  void compare_answers() {
    const Facts old = answers_in(before_), fresh = answers_in(now_);
    if (old.empty()) return;
    const FleetRule& rule = *rules_.find(FleetRule::Against::Earlier, changed_answers_metric);
    const Message gap = !rule.enabled   ? switched_off(rule)
                        : fresh.empty() ? phrase("the new report has no answers to the fixed prompts")
                        : answering_setup(before_) != answering_setup(now_)
                            ? phrase("the two sweeps differ in their model or API")
                            : Message();
    Term term{changed_answers_metric, gap.empty()};
    term.add_gap(gap);
    comparison_.coverage.push_back(term.summary());
    if (!gap.empty()) return;

    const UnlikeAnswers unlike = unlike_answers(old, fresh);
    const auto share = [](double percent) {
      return Measurement{changed_answers_metric, std::string(node_subject), "%", {}, Reading::of(percent)};
    };
    Change change = judge_change(rule, share(0), share(unlike.percent));
    change.finding.message = change.worse ? phrase("{}% of the answers are unlike the old report's; {}",
                                                   format_number(unlike.percent), unlike.example)
                                          : phrase("the model answers as it did");
    comparison_.findings.push_back(std::move(change.finding));
  }

  const Report &before_, &now_;
  const FleetRules& rules_;
  Report& comparison_;
  Facts old_settings_ = sweep_settings(before_), new_settings_ = sweep_settings(now_);
  bool same_work_ = true, any_compared_ = false;
};

}  // namespace

bool compare_sweeps(const Report& before, const Report& now, const FleetRules& rules, Report& comparison) {
  return before.scope.find(serving_check) != nullptr && !is_fleet(before) &&
         SweepComparer(before, now, rules, comparison).run();
}

}  // namespace assay::fleet
