#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/process_tree.hpp"
#include "os/subprocess.hpp"
#include "schedule/suite.hpp"

namespace assay::schedule {
namespace {

using Listing = nlohmann::json;

std::string ask_ctest(const std::string& folder, const std::string& configuration,
                      const std::function<void()>& meanwhile) {
  const std::optional<std::string> ctest = find_program("ctest");
  if (!ctest) throw InputError("ctest is not in PATH; install CMake 3.14 or newer, or give a list of commands instead");
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC)), listing(::memfd_create("listing", MFD_CLOEXEC)),
      complaints(::memfd_create("complaints", MFD_CLOEXEC));
  Launch launch{{real_path(folder_of(*ctest)) + "/ctest", "--show-only=json-v1"},
                folder,
                {nothing.get(), listing.get(), complaints.get()}};
  if (!configuration.empty()) launch.command.insert(launch.command.end(), {"-C", configuration});
  const std::optional<pid_t> child = spawn(launch);
  if (!child) throw InputError(fmt::format("cannot run {} in {}: {}", *ctest, folder, std::strerror(errno)));
  meanwhile();
  int status = 0;
  if (::waitpid(*child, &status, 0) == *child && status != 0) {
    const std::string said = join(split(read_tail(complaints.get()).value_or(""), '\n'), " ");
    throw InputError(fmt::format("ctest cannot list the tests in {}: {}", folder, said.substr(0, 2000)));
  }
  std::string text(std::max<off_t>(::lseek(listing.get(), 0, SEEK_END), 0), '\0');
  text.resize(std::max<ssize_t>(::pread(listing.get(), text.data(), text.size(), 0), 0));
  // Scripts that discover tests may have printed before it.
  if (const std::size_t start = text.rfind("\n{\n"); start != std::string::npos) text.erase(0, start);
  return text;
}

void read_groups(Test& test, const Listing& groups, const std::string& noun) {
  for (const Listing& group : groups) {
    std::vector<Test::Slots> wanted;
    for (const Listing& requirement : group.at("requirements")) {
      const auto type = requirement.at(".type").get<std::string>();
      if (contains(type, "gpu") || contains(type, noun)) wanted.push_back({type, requirement.at("slots").get<int>()});
    }
    if (!wanted.empty()) test.gpu_groups.push_back(std::move(wanted));
  }
}

void read_property(Test& test, const std::string& name, const Listing& value, const std::string& noun) {
  static constexpr std::pair<std::string_view, Words Test::*> lists[] = {
      {"LABELS", &Test::labels},
      {"ENVIRONMENT", &Test::environment},
      {"ENVIRONMENT_MODIFICATION", &Test::environment_changes},
      {"REQUIRED_FILES", &Test::required_files},
      {"DEPENDS", &Test::depends},
      {"FIXTURES_SETUP", &Test::fixtures_setup},
      {"FIXTURES_CLEANUP", &Test::fixtures_cleanup},
      {"FIXTURES_REQUIRED", &Test::fixtures_required},
      {"PASS_REGULAR_EXPRESSION", &Test::pass_patterns},
      {"FAIL_REGULAR_EXPRESSION", &Test::fail_patterns},
      {"SKIP_REGULAR_EXPRESSION", &Test::skip_patterns}};
  for (const auto& [spelling, member] : lists) {
    if (name == spelling) value.get_to(test.*member);
  }
  if (name == "WORKING_DIRECTORY") value.get_to(test.folder);
  if (name == "WILL_FAIL") value.get_to(test.will_fail);
  if (name == "DISABLED") value.get_to(test.disabled);
  if (name == "RUN_SERIAL") value.get_to(test.demand.serial);
  if (name == "RESOURCE_LOCK") value.get_to(test.demand.locks);
  if (name == "RESOURCE_GROUPS") read_groups(test, value, noun);
  if (name == "PROCESSORS") test.demand.processors = std::max(value.get<int>(), 1);
  if (name == "SKIP_RETURN_CODE") test.skip_code = value.get<int>();
  if (name == "TIMEOUT" && value.get<double>() >= 0) test.timeout = value.get<double>();
  if (name == "COST" && value.get<double>() > 0) test.cost = value.get<double>();
  if (name == "TIMEOUT_AFTER_MATCH") {
    value.at("regex").get_to(test.timeout_patterns);
    value.at("timeout").get_to(test.timeout_after_match);
  }
}

Test read_test(const Listing& entry, const std::string& noun) {
  Test test{.name = entry.at("name").get<std::string>()};
  if (entry.contains("command")) entry["command"].get_to(test.command);
  if (entry.contains("properties")) {
    for (const Listing& property : entry["properties"])
      read_property(test, property.at("name").get<std::string>(), property.at("value"), noun);
  }
  derive_demand(test);
  return test;
}

/// Each test is converted and dropped as soon as it is read: a large suite's whole tree would fill 100 MB.
std::vector<Test> read_listing(const std::string& text, const std::string& noun) {
  std::vector<Test> tests;
  std::string section;
  const Listing rest = Listing::parse(text, [&](int depth, Listing::parse_event_t event, const Listing& value) {
    if (depth == 1 && event == Listing::parse_event_t::key) value.get_to(section);
    if (depth != 2 || event != Listing::parse_event_t::object_end || section != "tests")
      return depth == 0 || section != "backtraceGraph";
    tests.push_back(read_test(value, noun));
    return false;
  });
  if (rest.at("kind") != "ctestInfo" || rest.at("version").at("major") != 1)
    throw InputError("ctest lists its tests in a format newer than version 1; update assay");
  return tests;
}

/// The CTest module writes it there; ctest leaves it out of the listing.
double configured_timeout(const std::string& folder) {
  for (const char* file : {"/CTestConfiguration.ini", "/DartConfiguration.tcl"}) {
    for (const std::string& line : split(read_attribute(folder + file).value_or(""), '\n')) {
      if (constexpr std::string_view key = "TimeOut:"; line.starts_with(key))
        return to_number(line.substr(key.size())).value_or(0);
    }
  }
  return 0;
}

}  // namespace

Suite read_ctest_suite(const std::string& folder, const std::string& configuration, const std::string& noun,
                       const std::function<void()>& meanwhile) {
  if (!is_folder(folder)) throw InputError(fmt::format("--test-dir: '{}' is not a folder", folder));
  if (!path_exists(folder + "/CTestTestfile.cmake") && !path_exists(folder + "/DartTestfile.txt")) {
    throw InputError(fmt::format(
        "no tests found: '{}' has no CTestTestfile.cmake; name a build folder with --test-dir, or a list of commands",
        folder));
  }
  try {
    return {folder, read_listing(ask_ctest(folder, configuration, meanwhile), noun), configured_timeout(folder)};
  } catch (const Listing::exception& error) {
    throw InputError(fmt::format("cannot read ctest's list of tests, which needs CMake 3.14: {}", error.what()));
  }
}

}  // namespace assay::schedule
