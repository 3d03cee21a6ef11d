#include "judge/fleet_rule_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "catalog/catalog.hpp"
#include "judge/built_in.hpp"
#include "model/fleet_report.hpp"

namespace assay {
namespace {

using Against = FleetRule::Against;

constexpr Names<Against, 5> against_names{"reference", {"fleet", "pairs", "ports", "majority", "earlier"}};
constexpr Names<Better, 3> better_names{"direction", {"neither", "higher", "lower"}};

std::vector<const YamlNode*> built_in_fleet_entries() {
  std::vector<const YamlNode*> entries;
  for (const std::string file : {"fleet", "compare"}) {
    for (const YamlNode& entry : built_in_rules(file).items()) entries.push_back(&entry);
  }
  return entries;
}

std::vector<std::string> limit_keys(Against against) {
  switch (against) {
    case Against::Fleet: return {"noise", "unit", "times_noise", "deviations", "fewest_nodes"};
    case Against::Earlier: return {"noise", "unit", "times_noise", "deviations"};
    case Against::Pairs: return {"min", "percentile"};
    case Against::Ports: return {"min"};
    default: return {};
  }
}

double number_within(const YamlNode& node, double least, double greatest) {
  const double value = node.as(parse_number);
  if (value < least || value > greatest)
    node.reject(fmt::format("{} is out of range; choose from {} to {}", node.text(), least, greatest));
  return value;
}

void read_noise(const YamlNode& entry, FleetRule& rule) {
  const YamlNode *noise = entry.find("noise"), *unit = entry.find("unit");
  if (noise == nullptr && unit == nullptr) return;
  if (noise == nullptr || unit == nullptr)
    entry.reject("give 'noise' and its 'unit' together, as in noise: 7, unit: \"%\"");
  const std::string& own_unit = catalog().metric(rule.metric).unit;
  const bool in_percent = same_unit(unit->text(), "%");
  if (!in_percent && (own_unit.empty() || !same_unit(unit->text(), own_unit))) {
    unit->reject(fmt::format("wrong unit '{}' for {}; give the noise in %{}", unit->text(), rule.id,
                             own_unit.empty() ? "" : " or " + own_unit));
  }
  rule.noise = Noise{.amount = number_within(*noise, 0, in_percent ? 100 : 1e9), .in_percent = in_percent};
}

Status read_breach(const YamlNode& node, Against against) {
  std::vector<std::string> known{"fail", "warn"};
  if (against == Against::Earlier) known.emplace_back("none");
  const std::string breach = node.as([&](const std::string& text) { return choose("breach", text, known); });
  return breach == "none" ? Status::Pass : status_names.parse(breach);
}

/// Reads the keys that a profile may change.
void read_changeable(const YamlNode& entry, FleetRule& rule) {
  if (const YamlNode* node = entry.find("min")) rule.min = number_within(*node, 0, 100);
  if (const YamlNode* node = entry.find("percentile")) rule.percentile = number_within(*node, 0, 100);
  if (const YamlNode* node = entry.find("times_noise")) rule.times_noise = number_within(*node, 0, 100);
  if (const YamlNode* node = entry.find("deviations")) rule.deviations = number_within(*node, 0, 100);
  if (const YamlNode* node = entry.find("fewest_nodes")) {
    number_within(*node, 2, 1e6);
    rule.fewest_nodes = node->as(parse_integer);
  }
  read_noise(entry, rule);
  if (const YamlNode* node = entry.find("enabled")) rule.enabled = node->as(parse_switch);
  if (const YamlNode* node = entry.find("breach")) rule.breach = read_breach(*node, rule.against);
  if (const YamlNode* node = entry.find("source")) rule.source = phrase_from(trim(node->text()));
  if (const YamlNode* node = entry.find("action")) rule.action = phrase_from(trim(node->text()));
}

FleetRule define_fleet_rule(const YamlNode& entry) {
  FleetRule rule{.id = entry.find("id")->text(),
                 .defined_in = fleet_subject,
                 .against = against_names.parse(entry.find("against")->text())};
  if (const YamlNode* node = entry.find("metric")) rule.metric = catalog().find(node->text()).metric.name;
  if (const YamlNode* node = entry.find("better")) rule.better = better_names.parse(node->text());
  if (const YamlNode* node = entry.find("facts")) rule.facts = node->texts();
  read_changeable(entry, rule);
  return rule;
}

void change_fleet_rule(const YamlNode& entry, const std::string& profile, FleetRule& rule) {
  const std::vector<std::string> limits = limit_keys(rule.against);
  std::vector<std::string> keys{"id", "enabled", "breach", "source", "action"};
  keys.insert(keys.end(), limits.begin(), limits.end());
  entry.allow_keys(keys);
  const bool new_limit =
      std::ranges::any_of(limits, [&](const std::string& key) { return entry.find(key) != nullptr; });
  if (new_limit) {
    rule.source = phrase("profile {}", profile);
    rule.changes.erase("source");
  }
  if (new_limit || entry.find("source") != nullptr) rule.defined_in = profile;
  read_changeable(entry, rule);
  for (const YamlNode& key : entry.entries()) {
    if (key.key != "id") rule.changes[key.key] = key.text();
  }
}

std::optional<Against> narrowed_rule(const std::string& id) {
  for (const Against against : {Against::Fleet, Against::Earlier}) {
    if (id.starts_with(finding_id(against, ""))) return against;
  }
  return std::nullopt;
}

/// Copies the general rule for the metric that the id ends in.
FleetRule narrow_fleet_rule(const FleetRules& rules, const std::string& id, const YamlNode& entry) {
  const Against against = *narrowed_rule(id);
  const std::string name = id.substr(finding_id(against, "").size());
  const MetricSpec& metric = *entry.at_place([&] { return &catalog().find(name).metric; });
  if (metric.noise.empty() && (against != Against::Earlier || metric.role != Role::State))
    entry.reject(fmt::format("{} is never compared, so the rule '{}' would do nothing; remove it", metric.name, id));
  FleetRule rule = *rules.find(against, metric.name);
  if (metric.noise.empty() || !metric.noise.front().in_percent) rule.noise.reset();
  rule.id = id;
  rule.metric = metric.name;
  rule.changes.clear();
  return rule;
}

FleetRule* fleet_rule_named(FleetRules& rules, const std::string& id) {
  const auto found = std::ranges::find(rules.all, id, &FleetRule::id);
  return found == rules.all.end() ? nullptr : &*found;
}

}  // namespace

bool is_fleet_rule_id(const std::string& id) {
  const std::vector<FleetRule>& rules = default_fleet_rules().all;
  return narrowed_rule(id) || std::ranges::find(rules, id, &FleetRule::id) != rules.end();
}

void FleetRuleChanges::add(const std::string& id, const YamlNode& entry, const std::string& profile) {
  changes_.push_back({id, profile, entry});
}

FleetRules FleetRuleChanges::result() const {
  FleetRules rules;
  std::vector<Change> narrowing;
  for (const YamlNode* entry : built_in_fleet_entries()) {
    if (entry->find("against") != nullptr) {
      rules.all.push_back(define_fleet_rule(*entry));
    } else {
      narrowing.push_back({entry->find("id")->text(), "", *entry});
    }
  }
  for (const Change& change : changes_) {
    if (FleetRule* rule = fleet_rule_named(rules, change.id)) {
      change_fleet_rule(change.entry, change.profile, *rule);
    } else {
      narrowing.push_back(change);
    }
  }
  for (const Change& change : narrowing) {
    FleetRule* rule = fleet_rule_named(rules, change.id);
    if (rule == nullptr) rule = &rules.all.emplace_back(narrow_fleet_rule(rules, change.id, change.entry));
    change.profile.empty() ? read_changeable(change.entry, *rule)
                           : change_fleet_rule(change.entry, change.profile, *rule);
  }
  return rules;
}

const FleetRules& default_fleet_rules() {
  static const FleetRules rules = FleetRuleChanges().result();
  return rules;
}

}  // namespace assay
