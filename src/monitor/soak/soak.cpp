#include "monitor/soak/soak.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "catalog/soak.hpp"
#include "judge/judge.hpp"
#include "judge/profile_loader.hpp"
#include "monitor/soak/summary.hpp"
#include "monitor/soak/tallies.hpp"
#include "monitor/soak/watch.hpp"
#include "os/files.hpp"
#include "os/signals.hpp"
#include "run/survey.hpp"

namespace assay::soak {
namespace {

Setup new_setup(const std::string& node, bool simulated) {
  const PlannedCheck check{std::string(soak_check), {{"duration", "24h"}, {"load", "idle"}, {"turn", "5m"}}};
  return {.report = {.assay_version = version(),
                     .node = node,
                     .started = utc_timestamp(),
                     .simulated = simulated,
                     .scope = {.level = "soak", .chosen_checks = true, .checks = {check}}},
          .started = unix_time()};
}

void apply_request(const SoakRequest& request, Setup& setup) {
  PlannedCheck& check = setup.report.scope.checks.front();
  for (const auto& [name, value] : request.settings) check.settings[name] = value;
  for (const std::string name : {"duration", "turn"}) {
    const double seconds = parse_duration(check.settings[name]);
    if (seconds < 2 || seconds > 366 * day_seconds)
      throw InputError(fmt::format("--{} must lie between 2s and a year", name));
  }
  if (fact(check.settings, "clock") == "virtual" && (!setup.report.simulated || check.settings["load"] != "idle"))
    throw InputError("--clock virtual is for a simulated node at rest; add --simulate, and leave --load out");
  setup.report.provenance.flags = request.run.shared_flags;
  check.command = "assay soak";
  for (const auto& [name, value] : check.settings) check.command += fmt::format(" --{} {}", name, shell_quote(value));
  check.command += request.run.shared_flags;
  if (!request.profile.empty()) setup.profile = real_path(request.profile);
}

/// A device may need longer than the deadline to wake. Returns a warning for each that answers only now.
std::vector<Finding> survey_again_if_lost(Backend& backend, double deadline, Inventory& inventory) {
  const auto answers = [](const DeviceInfo& info) { return info.lost.empty(); };
  if (std::ranges::all_of(inventory.devices, answers) || interrupt_requested()) return {};
  Inventory again = survey(backend, deadline);
  if (again.devices.size() != inventory.devices.size()) return {};
  std::vector<Finding> late;
  for (const DeviceInfo& before : inventory.devices) {
    if (answers(before) || again.device(before.subject)->uuid.empty()) continue;
    late.push_back({.rule = "soak.start",
                    .subject = before.subject,
                    .status = Status::Warn,
                    .message = phrase("it answered only at the second try: {}", before.lost),
                    .action = phrase("See the kernel log for why, and switch the driver's persistence mode on.")});
  }
  if (!late.empty()) inventory = std::move(again);
  return late;
}

}  // namespace

int run_soak(Backend& backend, const SoakRequest& request, Console& console, const acceptance::ShowReport& show) {
  catch_interrupts();
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk
  std::optional<Journal> journal;
  if (request.resume) journal.emplace(request.journal, Journal::Mode::Resume);
  Setup setup = request.resume ? journal->setup() : new_setup(request.run.node_name, backend.simulated());
  apply_request(request, setup);
  Inventory inventory = survey(backend, request.run.deadline);
  const std::vector<Finding> late_starters = survey_again_if_lost(backend, request.run.deadline, inventory);
  if (!request.resume) {
    select_devices(inventory, request.run.devices);
    setup.report.inventory = inventory;
    setup.report.scope.chosen_devices = inventory.selected().size() < inventory.devices.size();
  }
  const Profile profile = load_profile(setup.profile, setup.report.inventory);
  if (inventory.devices.empty() || (!request.resume && inventory.selected().empty())) {
    setup.report.inventory = inventory;
    judge(setup.report, profile);
    return show(setup.report);
  }
  const std::map<int, int> devices = match_devices(setup, inventory, backend.simulated());
  if (!request.resume) {
    require_writable(request.journal);
    journal.emplace(request.journal, Journal::Mode::Create);
  }
  journal->save(setup);
  console.say("Journal: " + request.journal);
  try {
    const Request run{.knobs = request.run.knobs,
                      .force = request.run.force,
                      .deadline = request.run.deadline,
                      .node_name = request.run.node_name};
    watch(backend, inventory, devices, *journal, run, request.signing, late_starters, console);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{}. The soak has stopped, and the journal keeps what it had; make room on the disk and add --resume",
        error.what()));
  }
  console.end_progress();
  Report report = summarize(*journal);
  journal.reset();
  judge(report, profile);
  return acceptance::save_and_show(report, request.report_path, console, show);
}

}  // namespace assay::soak
