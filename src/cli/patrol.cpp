#include "monitor/patrol/patrol.hpp"

#include "cli/devices.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/saved_reports.hpp"
#include "monitor/patrol/hook.hpp"

namespace assay {
namespace {

constexpr const char* simulated_patrol_state = "assay-reports/simulated-patrol.json";

std::uint64_t parse_slice_size(const std::string& text) {
  const std::uint64_t bytes = parse_size(text);
  if (bytes < MiB || bytes > 384 * MiB || bytes % MiB != 0)
    throw InputError("choose whole MiB from 1MiB to 384MiB; with its context, a slice must stay under 1 GB");
  return bytes;
}

patrol::PatrolRequest read_patrol_request(const Arguments& arguments, const std::string& state_path) {
  patrol::PatrolRequest request{.slice = {read_flag(arguments, "size", "256MiB", parse_slice_size), deadline(arguments),
                                          node_name(arguments), repeat_device_options(arguments)},
                                .devices = arguments.list("devices"),
                                .profile = arguments.value("profile"),
                                .state_path = state_path,
                                .rounds = arguments.flag("once") ? 1 : 0,
                                .interval = read_flag(arguments, "interval", "10m", parse_duration)};
  if (arguments.has("rounds")) {
    if (arguments.flag("once")) throw InputError("--once is --rounds 1; give one of the two");
    request.rounds = read_flag(arguments, "rounds", "", parse_integer);
    if (request.rounds < 1) throw InputError("--rounds must be at least 1; without it, the patrol goes on for ever");
  }
  if (arguments.has("on-failure")) request.hook = patrol::find_hook(arguments.value("on-failure"));
  if (arguments.has("accepted")) {
    request.accepted = read_report(arguments.value("accepted"));
    if (request.accepted->kind != Report::Kind::Node)
      throw InputError(fmt::format("--accepted: {} is not the report of one node's run", arguments.value("accepted")));
    if (request.accepted->verdict() == Verdict::Fail)
      throw InputError(
          fmt::format("--accepted: {} is a FAIL, so its speeds are no standard; waive its failures or leave it out",
                      arguments.value("accepted")));
  }
  return request;
}

int patrol_node(const Arguments& arguments) {
  const std::string state_path =
      arguments.value("state", arguments.has("simulate") ? simulated_patrol_state : patrol::default_state_path);
  const bool json = arguments.flag("json");
  const patrol::Tell tell = [json](const std::string& line) { json ? say(line) : print(line + "\n"); };
  int code = 0;
  if (arguments.flag("clear")) {
    if (arguments.flag("once") || arguments.has("rounds")) throw InputError("--clear tests nothing; run it by itself");
    patrol::clear_failures(state_path, arguments.list("devices"), tell);
  } else {
    const patrol::PatrolRequest request = read_patrol_request(arguments, state_path);
    code = patrol::run_patrol(*open_backend(arguments), request, tell);
  }
  if (json) print(patrol::to_text(patrol::read_state(state_path)));
  return code;
}

}  // namespace

Command patrol_command() {
  using enum Option::Kind;
  const Options own{
      {"once", Flag, "", "Visit each idle device once and end, as in an epilog"},
      {"rounds", Value, "N", "End after this many rounds [no end]"},
      {"interval", Value, "DURATION", "The rest between two rounds [10m]"},
      {"accepted", Value, "REPORT", "The node's acceptance report, whose speeds, profile and waivers count"},
      {"state", Value, "FILE", fmt::format("Where results are kept [{}]", patrol::default_state_path)},
      {"on-failure", Value, "PROGRAM", "Runs without a shell when a device fails, with the reason in $ASSAY_REASON"},
      {"clear", Flag, "", "Forget the failures of all devices, or of --devices, and end"},
      {"size", Value, "SIZE", "The device memory that a slice tests [256MiB]"},
      {"devices", Values, "LIST", "Only these: indices, ranges, UUIDs or PCI addresses"},
      profile_option(),
      lease_folder_option(),
      json_option("the state")};
  return {"patrol", "Test idle GPUs for a second at a time, and make way for any job", own + device_options(),
          patrol_node};
}

}  // namespace assay
