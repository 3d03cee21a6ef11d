#include <fmt/core.h>

#include <algorithm>

#include "accept/config.hpp"
#include "cli/devices.hpp"
#include "cli/fleet_run.hpp"
#include "cli/run.hpp"
#include "core/text.hpp"

namespace assay {
namespace {

using Words = std::vector<std::string>;

/// The fleet sets these itself, for each pair.
const Words meeting_knobs{"nodes", "node-rank", "rendezvous", "serve", "listen", "peer"};

Request read_request(const Arguments& arguments, const Config& config) {
  Request request{.level = arguments.has("level") ? level_names.parse(arguments.value("level"))
                                                  : config.level.value_or(Level::Standard),
                  .tests = arguments.list("test"),
                  .knobs = config.knobs};
  for (const Check& check : all_checks()) {
    for (const Knob& knob : check.knobs) {
      const std::string option = check.name + "-" + knob.name;
      if (is_among(knob.name, meeting_knobs) && request.knobs.contains(check.name) &&
          request.knobs[check.name].contains(knob.name))
        throw InputError(fmt::format("--config sets {}, which a fleet chooses for each pair; remove it", option));
    }
    read_knob_flags(arguments, check, check.name + "-", request);
  }
  return request;
}

void add_knobs(Words& command, const Facts& knobs, const std::string& prefix) {
  for (const auto& [name, value] : knobs) {
    if (!value.empty()) command.push_back(fmt::format("--{}{}={}", prefix, name, value));
  }
}

/// NODE/NAME@INDEX breaks a part of one node, and NAME@INDEX that of each.
void hand_out_faults(const Arguments& arguments, fleet::Campaign& campaign) {
  Words names;
  for (const fleet::Host& host : campaign.record.hosts) names.push_back(host.name);
  Arguments trial;
  for (const char* option : {"simulate", "vendor"}) {
    if (arguments.has("simulate") && arguments.has(option)) trial.given[option] = {arguments.value(option)};
  }
  for (const std::string& text : arguments.list("fault")) {
    const std::size_t slash = text.find('/');
    const std::string fault = text.substr(slash + 1);
    trial.given["fault"].push_back(fault);
    for (const std::string& name :
         slash == std::string::npos ? names : Words{choose("node", text.substr(0, slash), names)})
      campaign.node_flags[name].push_back("--fault=" + fault);
  }
  if (!trial.given.empty()) open_backend(trial);
}

}  // namespace

Options forwarded_options() {
  Options options = accept_command().options;
  std::erase_if(options, [](const Option& option) {
    return option.group == "Output" || is_among(option.name, {"demo", "node-name"}) ||
           std::any_of(all_checks().begin(), all_checks().end(), [&](const Check& check) {
             return option.name.starts_with(check.name + "-") &&
                    is_among(option.name.substr(check.name.size() + 1), meeting_knobs);
           });
  });
  for (Option& option : options) {
    if (option.name == "fault") option.value_name = "[NODE/]NAME@INDEX";
  }
  return options;
}

std::string narrowed_option(const Arguments& before, const Arguments& now) {
  const Config config = now.has("config") ? read_config(now.value("config")) : Config{};
  const Request earlier = read_request(before, config), later = read_request(now, config);
  if (later.level < earlier.level) return "level";
  const Plan old_plan = make_plan(earlier), plan = make_plan(later);
  for (const PlannedCheck& check : old_plan.scope.checks) {
    if (plan.scope.find(check.name) == nullptr) return "test";
  }
  return before.values("devices") == now.values("devices") ? "" : "devices";
}

std::string plan_commands(const Arguments& arguments, fleet::Campaign& campaign) {
  const Config config = arguments.has("config") ? read_config(arguments.value("config")) : Config{};
  Request request = read_request(arguments, config);
  const Plan plan = make_plan(request);
  deadline(arguments);
  if (arguments.has("vendor")) choose("vendor", arguments.value("vendor"), {"nvidia", "ascend"});
  hand_out_faults(arguments, campaign);

  Words accept{"accept"}, shared{"--level=" + level_names[request.level]};
  if (!request.tests.empty()) accept.push_back("--test=" + join(request.tests, ","));
  for (const auto& [check, knobs] : request.knobs) {
    if (plan.scope.find(check) != nullptr) add_knobs(accept, knobs, check + "-");
    const std::string prefix = check + "-";
    const bool runs = plan.scope.find(check) != nullptr || is_among(check, campaign.record.between) ||
                      (check == "ports" && is_among("rdma", campaign.record.between));
    for (const auto& [option, values] : arguments.given) {
      if (!runs && option.starts_with(prefix))
        throw InputError(fmt::format("--{} is for the {} check, which this run leaves out", option, check));
    }
  }
  for (const char* option : {"devices", "force", "vendor", "lib-dir", "host-root", "deadline", "simulate"}) {
    for (const std::string& value : arguments.values(option)) shared.push_back(fmt::format("--{}={}", option, value));
  }
  request.knobs["rdma"].insert({{"exclude", fact(request.knobs["ports"], "exclude")}, {"timeout", "180s"}});
  request.knobs["nccl"].insert({{"operation", "all_reduce"}, {"size", "1GiB"}});
  campaign.commands = {{"accept", accept}, {"rdma", {"bench", "rdma"}}, {"nccl", {"bench", "nccl"}}};
  for (auto& [name, command] : campaign.commands) {
    if (name != "accept") add_knobs(command, request.knobs[name], "");
    command.insert(command.end(), shared.begin(), shared.end());
  }
  return arguments.value("profile", config.profile.value_or(""));
}

}  // namespace assay
