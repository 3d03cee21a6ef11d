#include "testrun/schedule/trespass.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "os/files.hpp"

namespace assay::testrun {

std::vector<Trespass> processes_on(const monitor::DeviceState& device, pid_t ancestor) {
  std::vector<Trespass> found;
  for (const monitor::Process* process : device.running()) {
    if (std::ranges::count(process->identity.ancestors, ancestor, &ProcessIdentity::Ancestor::pid) == 0) continue;
    // The sample may still show a process of the test that this ancestor ran before.
    const auto now = local_process_status(process->holder.pid);
    if (!now || !process->status || now->start_ticks != process->status->start_ticks) continue;
    found.push_back({process->holder.pid, device.info.subject,
                     fmt::format("{} ran on {}", printable(now->name), device.info.subject)});
  }
  return found;
}

std::vector<Trespass> processes_that_see_more(pid_t ancestor, const std::string& variable, const Words& allowed) {
  constexpr std::size_t most_processes = 256;
  const auto is_allowed = [&](const std::string& entry) {
    // The start of a UUID stands for all of it.
    return entry == "-1" || std::ranges::any_of(allowed, [&](const std::string& name) {
             return name == entry || (!to_number(entry) && name.starts_with(entry));
           });
  };
  std::vector<Trespass> found;
  Words family{std::to_string(ancestor)};
  for (std::size_t next = 0; next < std::min(family.size(), most_processes); ++next) {
    const std::string pid = family[next];
    for (const std::string& thread : list_folder("/proc/" + pid + "/task")) {
      const auto children = read_attribute(fmt::format("/proc/{}/task/{}/children", pid, thread));
      for (std::string& child : split(children.value_or(""), ' ')) family.push_back(std::move(child));
    }
    if (next == 0) continue;
    // Between fork and exec a child still shows the environment that assay itself was started with.
    if (link_name("/proc/" + pid + "/exe") == link_name("/proc/self/exe")) continue;
    for (const std::string& setting : split(read_attribute("/proc/" + pid + "/environ").value_or(""), '\0')) {
      if (setting.starts_with(variable + "=") &&
          !std::ranges::all_of(split(setting.substr(variable.size() + 1), ','), is_allowed))
        found.push_back({std::stoi(pid), "", "it started a process with " + printable(setting.substr(0, 200))});
    }
  }
  return found;
}

}  // namespace assay::testrun
