#include "testrun/frameworks/gtest.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "os/files.hpp"
#include "testrun/frameworks/gtest_report.hpp"
#include "testrun/frameworks/skips.hpp"
#include "testrun/process/log_file.hpp"

namespace assay::testrun {
namespace {

/// These would make a program run nothing though its filter names a case, or hide that it did.
Words gtest_settings() { return {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_OUTPUT", "GTEST_BRIEF"}; }

std::string gtest_report_path(const Job& job) { return std::filesystem::absolute(job.log + ".json"); }

/// A filter cannot quote the characters that it gives a meaning.
std::string filter_for(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return letter == '-' || letter == ':' || letter == '*'; }, '?');
  return "--gtest_filter=" + name;
}

/// The printed list will not do, since a program's own output may run into it.
Words list_program(const Words& command, const Lister& lister) {
  const std::string file = std::filesystem::absolute(lister.log + ".json");
  ::unlink(file.c_str());
  Words listing = command;
  listing.insert(listing.end(), {"--gtest_list_tests", "--gtest_output=json:" + file});
  Environment changes;
  for (const std::string& name : gtest_settings()) changes[name] = std::nullopt;
  const Ending ending = lister.run(listing, changes);
  if (ending.kind != Ending::Kind::Exited || ending.code != 0)
    lister.complain(command[0] + " cannot list its tests", ending);
  const LogEnd text = read_log_end(file, largest_listing);
  if (text.start > 0) throw InputError(command[0] + " lists more than " + format_size(largest_listing));
  if (text.bytes.empty())
    lister.complain("no tests found in " + command[0] + "; it must use GoogleTest 1.8.1 or later", ending);
  Words names;
  for (GtestCase& each : parse_gtest_report(text.bytes)) names.push_back(std::move(each.name));
  return names;
}

/// Returns nothing for a report that is missing or cut short.
std::optional<std::vector<GtestCase>> take_gtest_report(const Job& job) {
  const std::string report = read_log_end(gtest_report_path(job), 64 * MiB).bytes;
  ::unlink(gtest_report_path(job).c_str());
  try {
    return parse_gtest_report(report);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

TestList list_gtest_cases(const Words& programs, const Words& arguments, const Lister& lister) {
  const auto has = [&](const Words& flags) {
    return std::ranges::any_of(arguments, [&](const std::string& word) { return matches_any(word, flags); });
  };
  if (has({"--gtest_output*"})) throw InputError("--gtest_output would hold one case only; use --output-junit");
  const bool disabled_too = has({"--gtest_also_run_disabled_tests", "--gtest_also_run_disabled_tests=[1ty]*"}) ||
                            environment("GTEST_ALSO_RUN_DISABLED_TESTS").value_or("0") != "0";
  TestList list{join(programs, " ")};
  for (const std::string& program : programs) {
    Words command{!contains(program, "/") && path_exists(program) ? "./" + program : program};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Words names = list_program(command, lister);
    // With a filter, one of several programs may well have no case.
    if (names.empty() && programs.size() > 1 && !has({"--gtest_filter*"}) && !environment("GTEST_FILTER"))
      throw InputError("no tests found in " + program);
    for (const std::string& name : names) {
      const std::string prefix = programs.size() > 1 ? program + ":" : "", suite = name.substr(0, name.find('.'));
      Test& test = list.tests.emplace_back(Test{.name = prefix + name, .command = command});
      test.command.push_back(filter_for(name));
      test.labels = {suite};
      test.environment = gtest_settings();
      test.disabled = !disabled_too &&
                      (name.starts_with("DISABLED_") || contains(name, ".DISABLED_") || contains(name, "/DISABLED_"));
      test.kind = Test::Kind::GoogleTest;
      test.key = name;
      test.family = prefix + suite;
    }
  }
  return list;
}

void ask_for_gtest_report(Job& job) {
  ::unlink(gtest_report_path(job).c_str());
  job.test.command.push_back("--gtest_output=json:" + gtest_report_path(job));
}

TestVerdict judge_gtest_case(const Job& job, const Ending& ending, const TestVerdict& by_status, int gpus) {
  using enum TestStatus;
  const auto report = take_gtest_report(job);
  if (ending.kind != Ending::Kind::Exited || (!report && by_status.status != Passed)) return by_status;
  if (!report) return {Failed, "it exited with status 0 before GoogleTest reported a result"};
  const auto own = std::ranges::find(*report, job.test.key, &GtestCase::name);
  if (own != report->end() && own->failed) return {Failed, "GoogleTest reports a failure"};
  // A program that sets its own filter runs other cases too. A failure without a name is a fixture's.
  const auto is_other_failure = [](const GtestCase& each) { return each.failed && !each.name.ends_with('.'); };
  if (std::ranges::any_of(*report, [](const GtestCase& each) { return each.failed && each.name.ends_with('.'); }))
    return {Failed, "GoogleTest reports a failure outside the case"};
  if (by_status.status != Passed && !(ending.code == 1 && std::ranges::any_of(*report, is_other_failure)))
    return by_status;
  if (own == report->end() || !own->ran) return absent_case();
  if (own->skipped || own->never_began)
    return skip_explained_by(read_log_end(job.log, 64 * KiB).bytes, "GTEST_SKIP", gpus);
  return {Passed};
}

}  // namespace assay::testrun
