#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "base/units.hpp"
#include "cli/devices.hpp"
#include "cli/monitoring.hpp"
#include "cli/output.hpp"
#include "monitor/sampler.hpp"
#include "monitor/top/snapshot_json.hpp"
#include "monitor/top/terminal.hpp"
#include "os/files.hpp"
#include "os/signals.hpp"

namespace assay {
namespace {

int exit_code_for(const monitor::Snapshot& snapshot) {
  Verdict verdict = snapshot.devices.empty() ? Verdict::Incomplete : Verdict::Pass;
  for (const monitor::DeviceState& device : snapshot.devices) {
    if (device.condition == monitor::Condition::Lost) return exit_code(Verdict::Fail);
    if (!device.live()) verdict = Verdict::Incomplete;
  }
  return exit_code(verdict);
}

bool reader_has_left() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return ::poll(&output, 1, 0) > 0;
}

int run_top(const Arguments& arguments) {
  const bool json = arguments.flag("json"), follow = arguments.flag("follow");
  if (follow && arguments.flag("once")) throw InputError("--follow and --once exclude each other");
  const bool interactive = !json && !follow && !arguments.flag("once") && ::isatty(STDOUT_FILENO) != 0 &&
                           ::isatty(STDIN_FILENO) != 0 && environment("TERM") != "dumb";
  const top::Arrangement arrangement{.key = top::sort_key_names.parse(arguments.value("sort", "gpu")),
                                     .tree = arguments.flag("tree"),
                                     .filter = arguments.value("filter")};
  monitor::Settings settings = sampler_settings(arguments);
  settings.top_clock = interactive;
  settings.retry_lost = true;
  settings.energy = json;
  settings.missed_faults = interactive || follow;
  if (!interactive && !follow) settings.traffic = settings.engines = arguments.flag("gpm");
  const std::unique_ptr<Backend> backend = open_backend(arguments, Pace::Real);
  std::optional<monitor::HealthWatch> judge = make_health_watch(arguments, *backend, interactive || follow);
  top::Node node{node_name(arguments), backend->simulated()};

  catch_interrupts();
  // Without --devices there is no survey, which would take longer than all the rest.
  const Inventory chosen =
      arguments.has("devices")
          ? monitor::survey_for_monitor(*backend, arguments.has("deadline") ? deadline(arguments) : 10,
                                        arguments.list("devices"))
          : Inventory();
  monitor::Sampler sampler(*backend, settings, chosen.selected());
  sampler.wait_until_ready();
  const monitor::Snapshot& snapshot = sampler.snapshot();
  if (snapshot.devices.empty()) say("assay: " + snapshot.no_driver.text() + "; see `assay doctor`");
  if (snapshot.devices.empty() && !json && (!judge || interactive)) return exit_code_for(snapshot);

  const auto wait = [&](double seconds) -> const monitor::Snapshot& {
    sampler.wait(seconds);
    if (judge && judge->poll(snapshot)) node.health = judge->health();
    return snapshot;
  };
  const top::Display display = top::probe_display(arguments.flag("ascii"));
  if (interactive) {
    top::Session session(node, arrangement, arguments.flag("readonly"));
    top::run_on_terminal(
        session, [&]() -> const monitor::Snapshot& { return wait(0); }, settings.interval, display.ascii,
        wants_colour());
    return 0;
  }
  if (judge) wait(0);
  while (judge && !follow && !judge->has_looked() && !interrupt_requested()) wait(0.1);
  double due = real_clock().now() + (settings.engines ? 0.25 : 0);
  do {
    while (real_clock().now() < due && !interrupt_requested()) wait(due - real_clock().now() + 0.001);
    print(json ? top::to_json(node, snapshot, follow)
               : top::to_text(top::overview(node, snapshot, arrangement, display), display, wants_colour()) +
                     (follow ? "\n" : ""));
    due = std::max(due + settings.interval, real_clock().now());
  } while (follow && !interrupt_requested() && !reader_has_left());
  if (follow) return 0;
  return node.health ? exit_code(node.health->verdict().value_or(Verdict::Incomplete)) : exit_code_for(snapshot);
}

}  // namespace

Command top_command() {
  using enum Option::Kind;
  const Options own{
      {"once", Flag, "", "Print one page and exit; with --gpm, after the time that rates need", "Options", "-1"},
      {"json", Flag, "", "Print one sample as JSON"},
      {"follow", Flag, "", "Print a page, or a line of JSON, at every interval"},
      {"devices", Values, "LIST", "Only these: indices, ranges, UUIDs or PCI addresses"},
      {"readonly", Flag, "", "Let no key send a signal"},
      {"sort", Value, "KEY", "gpu (the default), memory, sm, busy, cpu, pid or user"},
      {"filter", Value, "TEXT", "Show only the processes whose user, command, pid, device, job or container has it"},
      {"tree", Flag, "", "Show processes under their parents"},
      {"ascii", Flag, "", "Draw with ASCII alone, as in a locale that is not UTF-8"}};
  return {"top", "Watch devices and their processes live", own + sampler_options(), run_top};
}

}  // namespace assay
