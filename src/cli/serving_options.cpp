#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/count.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/devices.hpp"
#include "cli/flags.hpp"
#include "cli/serving.hpp"
#include "serving/load.hpp"

namespace assay {
namespace {

class ServingFlags {
 public:
  explicit ServingFlags(const Arguments& arguments) : arguments_(arguments) {}

  template <class Parse>
  auto read(const std::string& name, const std::string& fallback, const Parse& parse) const {
    return read_flag(arguments_, name, fallback, parse);
  }

  int count(const std::string& name, const std::string& fallback, int least, int most) const {
    return read(name, fallback, [&](const std::string& text) { return parse_count(text, least, most); });
  }

  double positive(const std::string& name, const std::string& fallback, double (*parse)(std::string_view)) const {
    return read(name, fallback, [&](const std::string& text) {
      if (parse(text) <= 0) throw InputError("it must be above 0");
      return parse(text);
    });
  }

  void need(const std::string& name, const std::string& other) const {
    if (arguments_.has(name) && !arguments_.has(other)) throw InputError(fmt::format("--{} needs --{}", name, other));
  }

 private:
  const Arguments& arguments_;
};

double parse_percentile(const std::string& text) {
  const double p = parse_number(lower(text).starts_with('p') ? text.substr(1) : text);
  if (p < 0 || p > 100) throw InputError(fmt::format("{} is not from 0 to 100", text));
  return p;
}

std::vector<double> parse_rates(const std::string& text) {
  std::vector<double> rates;
  if (lower(trim(text)) == "inf") return rates;
  std::set<std::string> labels;
  for (const std::string& item : split_list(text)) {
    rates.push_back(parse_number(item));
    if (rates.back() <= 0) throw InputError("it must be above 0");
    if (!labels.insert(format_number(rates.back())).second) throw InputError(item + " stands twice");
  }
  if (rates.empty()) throw InputError("the list is empty; give it a number");
  return rates;
}

void read_prompt_flags(const Arguments& arguments, const ServingFlags& flags, serving::SweepPlan& plan) {
  for (const char* file : {"prompts", "trace"})
    exclude_flags(arguments, file, {"random-input-len", "random-prefix-len", "turns"});
  exclude_flags(arguments, "prompts", {"trace", "text-prompts"});
  plan.trace = arguments.has("trace");
  plan.prompt_file = arguments.value(plan.trace ? "trace" : "prompts");
  plan.repeat_prompts = arguments.flag("repeat-prompts");
  if (plan.repeat_prompts && !arguments.has("prompts"))
    throw InputError(
        "--repeat-prompts is for --prompts; to send the random prompts of another run again, give both one --seed");
  if (arguments.has("ignore-eos") && plan.shape.ignore_eos)
    throw InputError("--ignore-eos and 'ignore_eos' in --extra-body exclude each other; keep one");
  plan.ignore_eos = plan.shape.ignore_eos.value_or(arguments.has("ignore-eos") ? arguments.flag("ignore-eos")
                                                                               : !arguments.has("prompts"));
  plan.range_ratio = flags.read("vbs-random-range-ratio", "0", parse_number);
  if (plan.range_ratio < 0 || plan.range_ratio >= 1) {
    throw InputError(
        "--vbs-random-range-ratio must be at least 0 and under 1; as in current vLLM, 0 gives the exact lengths that 1 "
        "once did");
  }
  if (arguments.has("vocab-size")) plan.vocabulary = flags.count("vocab-size", "", 100, 10'000'000);
  if (arguments.has("seed")) plan.seed = flags.read("seed", "", parse_integer);
  plan.text_prompts = arguments.flag("text-prompts");
  flags.need("num-prefixes", "random-prefix-len");
  plan.prefix_tokens = flags.count("random-prefix-len", "0", 0, serving::longest_text);
  plan.prefixes = flags.count("num-prefixes", "1", 1, serving::most_prompts);
  plan.turns = flags.count("turns", "1", 1, 1000);
  if (plan.turns > 1 && plan.api != serving::Api::Chat) throw InputError("--turns needs --api chat");
  for (const char* name : {"trace-speed", "trace-block-size"}) flags.need(name, "trace");
  plan.trace_speed = flags.positive("trace-speed", "1", parse_number);
  plan.trace_block = flags.count("trace-block-size", "512", 1, 1'000'000);
  plan.check_answers = !arguments.has("check-answers") || arguments.flag("check-answers");
}

void read_pace(const Arguments& arguments, const ServingFlags& flags, serving::SweepPlan& plan) {
  exclude_flags(arguments, "trace", {"request-rate", "num-warmups", "slo"});
  exclude_flags(arguments, "vbs-prompts-multiplier", {"num-prompts", "duration", "trace"});
  plan.rates = flags.read("request-rate", "inf", parse_rates);
  if (arguments.has("burstiness") && plan.rates.empty()) throw InputError("--burstiness needs a --request-rate");
  plan.burstiness = flags.positive("burstiness", "1", parse_number);
  const char* usual_levels = plan.trace || plan.rates.size() > 1 ? "inf" : "4,8,16,32,64,128";
  plan.groups =
      serving::parse_groups(arguments.value("random-input-len", "200"), arguments.value("random-output-len", "2000"),
                            arguments.value("concurrency-levels", usual_levels));
  for (serving::Group& group : plan.groups) group.input = plan.prompt_file.empty() ? group.input : 0;
  plan.multiplier = flags.count("vbs-prompts-multiplier", "5", 1, 10'000);
  plan.warmups = flags.count("num-warmups", "0", 0, 100'000);
  if (arguments.has("num-prompts")) plan.prompts = flags.count("num-prompts", "", 1, serving::most_prompts);
  if (arguments.has("duration")) plan.duration = flags.positive("duration", "", parse_duration);
  plan.timeout = flags.read("timeout", "1h", parse_duration);
  plan.stall_timeout = flags.positive("stall-timeout", "60s", parse_duration);
}

void check_pace(const Arguments& arguments, serving::SweepPlan& plan) {
  if (plan.trace) return;
  if (plan.has_level(serving::no_cap)) {
    if (plan.rates.empty()) throw InputError("-c inf needs a --request-rate or a --trace to say when to send");
    if (arguments.has("vbs-prompts-multiplier"))
      throw InputError("without a cap there is no concurrency for -M to multiply; give --duration or --num-prompts");
    if (!plan.prompts && !plan.duration) plan.duration = 60;
  }
  if (plan.rates.empty() && !arguments.has("slo") && plan.prompts && *plan.prompts < plan.highest_level()) {
    throw InputError(fmt::format("--num-prompts {} cannot keep {} streams busy; raise it, or lower -c", *plan.prompts,
                                 plan.highest_level()));
  }
  for (const double rate : plan.rates) {
    if (!plan.prompts && rate * plan.duration.value_or(0) > serving::most_prompts)
      throw InputError(
          fmt::format("a point may send {} prompts; lower --request-rate or --duration", serving::most_prompts));
  }
}

void read_goals(const Arguments& arguments, const ServingFlags& flags, serving::SweepPlan& plan) {
  if (arguments.has("slo")) plan.slo = flags.read("slo", "", serving::parse_limits);
  if (!plan.rates.empty() && !plan.slo.empty()) {
    throw InputError(
        "--slo searches for a concurrency, which a --request-rate may never reach; to hold a rate against limits, use "
        "--goodput");
  }
  for (const serving::Group& group : plan.groups) {
    if (group.output == 1 && plan.slo.contains(serving::Latency::Tpot))
      throw InputError("an answer of one token has no TPOT for --slo to judge; raise -o");
  }
  if (arguments.has("slo-percentile") && plan.slo.empty()) throw InputError("--slo-percentile needs an --slo");
  plan.goodput = arguments.has("goodput") ? flags.read("goodput", "", serving::parse_limits) : plan.slo;
  plan.slo_percentile = flags.read("slo-percentile", "99", parse_percentile);
  plan.percentiles = flags.read("metric-percentiles", "90,99", [&](const std::string& text) {
    std::set<double> all{99, plan.slo_percentile};
    for (const std::string& item : split_list(text)) all.insert(parse_percentile(item));
    return std::vector(all.begin(), all.end());
  });
  plan.detailed = arguments.flag("save-detailed");
}

std::string repeat_command(const Arguments& arguments, const serving::SweepPlan& plan) {
  std::string command = "assay bench inference";
  for (const Option& option : serving_options()) {
    if (!arguments.has(option.name)) continue;
    const bool bare = option.kind == Option::Kind::Flag && arguments.flag(option.name);
    const bool repeated = option.kind == Option::Kind::Values;
    for (const std::string& value :
         repeated ? arguments.values(option.name) : std::vector{arguments.value(option.name)})
      command += " --" + option.name + (bare ? "" : "=" + shown_value(option.name, value, plan));
  }
  return command + repeat_device_options(arguments);
}

}  // namespace

void exclude_flags(const Arguments& arguments, const std::string& name, const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (arguments.has(name) && arguments.has(other))
      throw InputError(fmt::format("--{} and --{} exclude each other; keep one", name, other));
  }
}

Options serving_options() {
  using enum Option::Kind;
  const std::string load = "The load", goals = "The figures";
  const Options own{
      {"random-input-len", Value, "LIST", "Tokens in a prompt, for each group [200]", load, "-i"},
      {"random-output-len", Value, "LIST", "Tokens in an answer, for each group [2000]", load, "-o"},
      {"concurrency-levels", Value, "LIST", "4,8 or for each group [2,4,8],[16,32]; inf is no cap [4,8,16,32,64,128]",
       load, "-c"},
      {"vbs-prompts-multiplier", Value, "N", "A point sends its concurrency times this many prompts [5]", load, "-M"},
      {"num-prompts", Value, "N", "Or else: a point sends this many", load},
      {"duration", Value, "DURATION", "Or else: a point sends for this long [60s with -c inf]", load},
      {"vbs-random-range-ratio", Value, "R", "Lengths vary evenly from L(1-R) to L(1+R) [0]", load, "-r"},
      {"random-prefix-len", Value, "N", "Tokens that prompts share, before their own [0]", load},
      {"num-prefixes", Value, "N", "How many such prefixes take turns [1]", load},
      {"turns", Value, "N", "Make each prompt a conversation of this many requests [1]", load},
      {"text-prompts", Flag, "", "Send words, for a server that takes no token ids", load},
      {"vocab-size", Value, "N", "For a model with under 32000 tokens whose server does not tell", load},
      {"seed", Value, "N", "Send the same prompts as another run with this seed", load},
      {"prompts", Value, "FILE", "JSON lines with 'prompt' or 'messages', instead of random prompts", load},
      {"repeat-prompts", Flag, "", "Start the file again when it runs out", load},
      {"trace", Value, "FILE", "Replay JSON lines with 'timestamp', 'input_length' and 'output_length'", load},
      {"trace-speed", Value, "FACTOR", "2 replays it in half the time [1]", load},
      {"trace-block-size", Value, "N", "Tokens for each of a line's 'hash_ids' [512]", load},
      {"ignore-eos", Flag, "", "Demand the whole output length [true, but false with --prompts]", load},
      {"num-warmups", Value, "N", "Requests before each group that are not counted [0]", load},
      {"request-rate", Value, "LIST", "Requests a second; each is a point [inf]", load},
      {"burstiness", Value, "NUMBER", "1 is a Poisson process, less is burstier, more is steadier [1]", load},
      {"timeout", Value, "DURATION", "Longest time for one request; 0 is none [1h]", load},
      {"stall-timeout", Value, "DURATION", "Longest time without a token on any stream [60s]", load},
      {"slo", Value, "LIMITS", "Search for the highest concurrency within ttft:MS,tpot:MS,e2el:MS", goals},
      {"slo-percentile", Value, "P", "The percentile that must be within them [99]", goals},
      {"goodput", Value, "LIMITS", "Count the requests within these limits; by default those of --slo", goals},
      {"metric-percentiles", Value, "LIST", "The percentiles of each latency [90,99]", goals},
      {"check-answers", Flag, "", "Ask fixed prompts before the sweep and after each point [true]", goals},
      {"save-detailed", Flag, "", "Save each request's lengths and times too", goals}};
  return server_options() + own;
}

Option log_dir_option() {
  return {"log-dir", Option::Kind::Value, "DIR", "Where logs and results go [benchmark_logs]",
          "Output",  "--output-dir"};
}

std::string log_dir(const Arguments& arguments) { return arguments.value("log-dir", "benchmark_logs"); }

serving::BenchmarkRequest read_benchmark_request(const Arguments& arguments) {
  const ServingFlags flags(arguments);
  serving::BenchmarkRequest request{.profile = arguments.value("profile"),
                                    .node_name = node_name(arguments),
                                    .server_gpus = arguments.value("server-gpu-info-override"),
                                    .devices = arguments.list("devices"),
                                    .deadline = deadline(arguments)};
  read_server(arguments, request.plan);
  read_prompt_flags(arguments, flags, request.plan);
  read_pace(arguments, flags, request.plan);
  check_pace(arguments, request.plan);
  read_goals(arguments, flags, request.plan);
  request.command = repeat_command(arguments, request.plan);
  request.file = serving::read_prompts(request.plan);
  std::ranges::copy(request.file.secrets, std::back_inserter(request.plan.endpoint.secrets));
  for (serving::Group& group : request.plan.groups) {  // a search with no ceiling from the user goes on doubling
    if (!request.plan.slo.empty() && !arguments.has("concurrency-levels"))
      group.levels.insert(group.levels.end(), {256, 512, 1024});
  }
  serving::allow_streams(request.plan.highest_level());
  return request;
}

}  // namespace assay
