#include "monitor/soak/soak.hpp"

#include "base/text.hpp"
#include "cli/devices.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/stderr_console.hpp"
#include "monitor/judging/look.hpp"
#include "monitor/soak/load_rotation.hpp"

namespace assay {
namespace {

soak::SoakRequest read_soak_request(const Arguments& arguments) {
  const bool resume = arguments.flag("resume");
  if (resume && !arguments.has("journal")) throw InputError("--resume needs --journal FILE");
  if (resume && arguments.has("devices"))
    throw InputError("--resume watches the journal's devices; leave --devices out");
  const std::string report_path =
      acceptance::choose_report_path(arguments.if_given("output-dir"), node_name(arguments), arguments.has("simulate"));
  soak::SoakRequest request{.run = {.knobs = config_of(arguments).knobs,
                                    .devices = arguments.list("devices"),
                                    .force = arguments.flag("force"),
                                    .deadline = deadline(arguments),
                                    .node_name = node_name(arguments),
                                    .shared_flags = repeat_device_options(arguments)},
                            .journal = arguments.value("journal", acceptance::with_extension(report_path, ".soak")),
                            .report_path = report_path,
                            .resume = resume,
                            .profile = profile_of(arguments),
                            .signing = sign_off_of(arguments)};
  monitor::plan_look({.run = request.run});
  for (const char* name : {"duration", "turn"}) {
    if (arguments.has(name)) request.settings[name] = arguments.value(name);
  }
  if (arguments.has("load")) request.settings["load"] = join(soak::parse_loads(arguments.list("load")), ",");
  if (arguments.has("clock"))
    request.settings["clock"] = choose("clock", arguments.value("clock"), {"real", "virtual"});
  return request;
}

int soak_node(const Arguments& arguments) {
  const soak::SoakRequest request = read_soak_request(arguments);
  const Output output(arguments, {request.journal, request.profile});
  const std::unique_ptr<Backend> backend =
      open_backend(arguments, fact(request.settings, "clock") == "virtual" ? Pace::Virtual : Pace::Real);
  StderrConsole console(backend->simulated());
  return soak::run_soak(*backend, request, console, output.for_one_report());
}

}  // namespace

Command soak_command() {
  using enum Option::Kind;
  const Options own{
      {"duration", Value, "DURATION", "How long to watch, not counting gaps [24h]"},
      {"journal", Value, "FILE", "Where samples are kept; by default beside the report"},
      {"resume", Flag, "", "Go on with the journal's soak, with its settings unless flags replace them"},
      {"load", Values, "LIST",
       "idle (the default), or loads to take turns: stress, memory, copy, compute, silicon, idle; rotate is "
       "stress,memory,copy,silicon,idle"},
      {"turn", Value, "DURATION", "How long each load runs before the next [5m]"},
      {"clock", Value, "real|virtual", "With --simulate, virtual lets a day pass in seconds, without loads [real]"},
      profile_option(),
      {"config", Value, "FILE", "As for accept: the settings and waivers of the checks that need no load"},
      {"devices", Values, "LIST", "Only these: indices, ranges, UUIDs or PCI addresses"},
      {"force", Flag, "", "Load devices that other processes are using"},
      lease_folder_option(),
      {"output-dir", Value, "DIR", "Where the JSON report is saved [assay-reports]", "Output"}};
  return {"soak", "Watch for a day, with a sample a second in a journal that survives a crash",
          own + output_options() + device_options(), soak_node};
}

}  // namespace assay
