// Files in YAML and JSON, and lists of jobs.

#include <set>

#include "base/text.hpp"
#include "checks/check.hpp"
#include "codec/json.hpp"
#include "codec/report_json.hpp"
#include "codec/yaml.hpp"
#include "fleet/report_reader.hpp"
#include "judge/profile_loader.hpp"
#include "judge/sign_off.hpp"
#include "monitor/patrol/state.hpp"
#include "os/files.hpp"
#include "run/config.hpp"
#include "serving/prompts.hpp"
#include "target.hpp"
#include "testrun/frameworks/gtest_report.hpp"
#include "testrun/frameworks/pytest.hpp"
#include "testrun/frameworks/skips.hpp"
#include "testrun/input/ctest_listing.hpp"
#include "testrun/input/ctest_preset.hpp"
#include "testrun/input/demands.hpp"
#include "testrun/results/history.hpp"

namespace assay::fuzz {
namespace {

void check_tree(const YamlNode& node, int depth) {
  require(depth <= 16 && node.place.starts_with("file:"));
  std::set<std::string> keys;
  for (const YamlNode& child : node.children) {
    require(node.kind == YamlNode::Kind::List || keys.insert(child.key).second);
    check_tree(child, depth + 1);
  }
}

void yaml(const std::string& input) { check_tree(parse_yaml(input, "file"), 0); }

/// No rule is accepted that could never fail, and none of the integrity profile is lost.
void profile(const std::string& input) {
  static const Profile integrity = load_profile(integrity_profile, Inventory{});
  const YamlNode root = parse_yaml(decode_text(input), "file");
  if (const YamlNode* base = root.find("extends"); base != nullptr && contains(base->scalar, "/"))
    return;  // it would read this machine's files
  const Profile loaded = load_profile(scratch_file("profile.yaml", input), Inventory{});
  for (const Rule& rule : loaded.rules)
    require(rule.min || rule.max || rule.comparison == Comparison::Agree || !rule.not_covered.empty());
  require(loaded.rules.size() >= integrity.rules.size());
  for (std::size_t i = 0; i < integrity.rules.size(); ++i) {
    const Rule &kept = loaded.rules[i], &original = integrity.rules[i];
    require(kept.id == original.id && kept.min == original.min && kept.max == original.max &&
            kept.breach == original.breach);
  }
}

/// A setting is recorded in a form that can be typed again.
void config(const std::string& input) {
  for (const auto& [check, values] : read_config(scratch_file("config.yaml", input)).knobs) {
    for (const auto& setting : values) {
      const Knob& knob = find_check(check).knob(setting.first);
      require(must_accept([&] { return knob.accept(setting.second); }) == setting.second);
    }
  }
}

/// Each waiver says who gave it, when and why, and none is of an integrity rule.
void waivers(const std::string& input) {
  static const Profile integrity = load_profile(integrity_profile, Inventory{});
  for (const Waiver& waiver : read_waivers(scratch_file("waivers.yaml", input)).waivers) {
    require(!waiver.by.empty() && waiver.date.size() == 10 && !waiver.reason.empty());
    for (const Rule& rule : integrity.rules) require(rule.id != waiver.rule);
  }
}

void report(const std::string& input) {
  const std::string saved = to_json(parse_report(input, "file"));
  require(to_json(must_accept([&] { return parse_report(saved, "file"); })) == saved);
}

std::string in_brief(Report report) {
  for (Measurement& each : report.measurements) each.samples = each.times = {};
  for (Finding& each : report.findings) {
    if (each.status == Status::Pass)
      each = {.rule = each.rule, .subject = each.subject, .status = each.status, .value = each.value};
  }
  return to_json(report);
}

/// A fleet's reader, which leaves out the samples and the texts of what passed, agrees with the full one on everything
/// else.
void skim(const std::string& input) {
  std::string skimmed;
  accepts([&](const std::string& text) { skimmed = in_brief(parse_report(text, "file", Detail::Brief)); }, input);
  require(in_brief(parse_report(input, "file")) == skimmed);
}

void prompts(const std::string& input) {
  const auto read = [&](serving::Api api) {
    return [api](const std::string& path) {
      for (const serving::StoredPrompt& prompt : serving::read_prompts({.api = api, .prompt_file = path}).prompts) {
        require(prompt.member.starts_with(api == serving::Api::Chat ? "\"messages\":[" : "\"prompt\":"));
        require(prompt.max_tokens.value_or(1) > 0);
      }
    };
  };
  const std::string path = scratch_file("prompts.jsonl", input);
  const bool as_chat = accepts(read(serving::Api::Chat), path);
  if (!accepts(read(serving::Api::Completions), path) && !as_chat) throw InputError("neither API takes it");
}

/// A trace comes out in the order of its times, and every line makes a request that is valid JSON.
void trace(const std::string& input) {
  const serving::SweepPlan plan{.prompt_file = scratch_file("trace.jsonl", input), .trace = true, .trace_block = 4};
  const serving::PromptFile file = serving::read_prompts(plan);
  const serving::Model model{"m"};
  const serving::Group group{.output = 1};
  serving::Prompts maker(plan, model, file.prompts);
  double last = 0;
  for (const serving::StoredPrompt& line : file.prompts) {
    require(line.at >= std::exchange(last, line.at));
    if (line.input_tokens > 1000) break;
    must_accept([&] { return parse_json(maker.next(group).body, "request"); });
  }
}

void extra_body(const std::string& input) {
  const serving::RequestShape shape = serving::parse_shape(input, {}, true);
  for (const std::string& fields : {shape.fields(true), shape.greedy_fields()})
    require(must_accept([&] { return parse_json("{\"model\":1" + fields + "}", "request"); }).at("stream") == true);
}

void check_demands(const std::vector<testrun::Test>& tests) {
  for (const testrun::Test& test : tests) {
    require(test.demand.gpus >= 0 || test.demand.gpus == testrun::every_gpu);
    require(test.demand.processors >= 1 && test.timeout.value_or(0) >= 0 && test.cost.value_or(0) >= 0);
  }
}

Target job_list(const std::string& file_name) {
  return [file_name](const std::string& input) {
    const testrun::TestList suite = testrun::read_test_list(scratch_file(file_name, input));
    check_demands(suite.tests);
    for (const testrun::Test& test : suite.tests) require(!trim(join(test.command, "")).empty());
  };
}

void ctest_listing(const std::string& input) { check_demands(testrun::parse_ctest_listing(input, "gpu")); }

void pytest_listing(const std::string& input) { check_demands(testrun::parse_pytest_listing(input).tests); }

void gtest_report(const std::string& input) {
  for (const testrun::GtestCase& each : testrun::parse_gtest_report(input)) require(contains(each.name, "."));
}

/// What a test prints that may have skipped.
void test_output(const std::string& input) {
  const int wanted = testrun::read_skips(input, {testrun::TestStatus::Passed}, 1).wants_gpus;
  require(wanted == 0 || (wanted > 1 && wanted <= 65));
}

void ctest_preset(const std::string& input) {
  require(testrun::read_preset(folder_of(scratch_file("CMakePresets.json", input)), "ci").flags.contains("test-dir"));
}

void resource_spec(const std::string& input) {
  const testrun::Resources resources = testrun::read_resource_file(scratch_file("resources.json", input));
  for (const auto& [type, some] : resources) require(testrun::allot(resources, {{type, some.at(0).slots}}).has_value());
}

/// The same bytes stand in for ctest's two records, and then for assay's own.
void history(const std::string& input) {
  const std::string build = folder_of(scratch_file("history.json", input));
  scratch_file("Testing/Temporary/CTestCostData.txt", input);
  scratch_file("Testing/Temporary/LastTestsFailed.log", input);
  for (const char* own : {"/none.json", "/history.json"}) {
    for (const auto& [name, seconds] : testrun::read_history(build + own, build).seconds)
      require(seconds >= 0 && seconds <= 1e9);
  }
}

void patrol_state(const std::string& input) {
  const std::string text = patrol::to_text(patrol::read_state(scratch_file("patrol.json", input)));
  if (text.size() > (1 << 20)) return;
  require(text == patrol::to_text(must_accept([&] { return patrol::read_state(scratch_file("patrol.json", text)); })));
}

}  // namespace

Targets document_targets() {
  return {{"yaml", yaml},
          {"profile", profile},
          {"config", config},
          {"waivers", waivers},
          {"report", report},
          {"skim", skim},
          {"prompts", prompts},
          {"trace", trace},
          {"extra_body", extra_body},
          {"job_lines", job_list("jobs.txt")},
          {"job_yaml", job_list("jobs.yaml")},
          {"ctest_listing", ctest_listing},
          {"pytest_listing", pytest_listing},
          {"gtest_report", gtest_report},
          {"test_output", test_output},
          {"ctest_preset", ctest_preset},
          {"resource_spec", resource_spec},
          {"patrol_state", patrol_state},
          {"history", history}};
}

}  // namespace assay::fuzz
