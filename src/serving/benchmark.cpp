#include "serving/benchmark.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "catalog/serving.hpp"
#include "judge/judge.hpp"
#include "judge/profile_loader.hpp"
#include "render/report_sheets.hpp"
#include "run/survey.hpp"
#include "serving/gpu_meter.hpp"
#include "serving/results.hpp"
#include "serving/schedule.hpp"

namespace assay::serving {
namespace {

std::string file_ending(const Group& group) {
  return fmt::format("_group{}_in{}_out{}", group.number, group.input > 0 ? std::to_string(group.input) : "file",
                     group.output);
}

/// PointReporter shows progress, meters local GPUs, and saves each point as soon as it is measured.
class PointReporter final : public Observer {
 public:
  PointReporter(Backend& backend, const BenchmarkRequest& request, Report& report, acceptance::LogFolder& logs,
                Console& console)
      : backend_(backend), request_(request), report_(report), logs_(logs), console_(console) {
    report.simulated = conditions.simulated = backend_.simulated();
    conditions.gpu = request.server_gpus;
    conditions.model = request.plan.model.empty() ? request.plan.served_name : request.plan.model;
  }

  Conditions conditions;

  void point_begins(const Model& model, bool local) override {
    if (conditions.served_name.empty()) {
      if (local) find_gpus();
      if (!meter_ && !request_.devices.empty())
        logs_.tell(
            fmt::format("--devices are not metered: {}", local ? "no device was found" : "the server is remote"));
    }
    conditions.served_name = model.name;
    if (conditions.model.empty()) conditions.model = model.name;
    if (meter_) meter_->restart();
  }

  void progress(const std::string& activity, double done) override {
    if (meter_) meter_->poll();
    if (done < 0.01) return;  // too early for an estimate
    console_.show_progress(activity, done, (real_clock().now() - started_) * (1 - done) / done);
  }

  void point_ends(Point& point) override {
    console_.end_progress();
    if (meter_) point.gpus = meter_->read(point.seconds);
    if (point.gpus && conditions.gpu.empty()) conditions.gpu = point.gpus->model;
    conditions.date = replace_all(replace_all(replace_all(utc_timestamp(), "-", ""), ":", ""), "T", "-").substr(0, 15);
    const std::string rate = request_.plan.rates.size() > 1 ? "_r" + format_number(*point.rate) : "";
    logs_.save(
        logs_.path("inference", "inference",
                   fmt::format("{}_c{}{}.json", file_ending(point.group), format_level(point.concurrency), rate)),
        [&] { return to_json(point, request_.plan, conditions); });
    point.answers = {};
    const std::string pace =
        point.unfinished > 0 ? "then interrupted"
                             : format_quantity(static_cast<double>(point.output_tokens) / point.seconds, "tokens/s");
    logs_.tell(fmt::format(
        "Group {}: {} of {} completed, {}{}{}", name_of(point.group, {point.concurrency, point.rate}), point.completed,
        point.requests + point.unfinished, pace, point.troubles.empty() ? "" : "; ", describe(point.troubles).text()));
  }

 private:
  void find_gpus() {
    Inventory& inventory = report_.inventory = survey(backend_, request_.deadline);
    select_devices(inventory, request_.devices);
    const std::vector<const DeviceInfo*> devices = inventory.selected();
    if (devices.empty()) return;

    meter_.emplace(backend_, devices, !request_.devices.empty() || backend_.simulated());
  }

  Backend& backend_;
  const BenchmarkRequest& request_;
  Report& report_;
  acceptance::LogFolder& logs_;
  Console& console_;
  std::optional<GpuMeter> meter_;
  double started_ = real_clock().now();
};

Facts settings_of(const SweepPlan& plan, const PromptFile& file, const Conditions& conditions) {
  std::vector<std::string> rates, headers;
  for (const double rate : plan.rates) rates.push_back(format_number(rate));
  for (const Header& header : plan.endpoint.headers) headers.push_back(header.name);
  const auto unless = [](double value, double usual) { return value == usual ? "" : format_number(value); };
  Facts settings{{"url", plan.endpoint.url()},
                 {"api", api_names[plan.api]},
                 {"model", conditions.model},
                 {"served-model-name", conditions.served_name},
                 {"gpu", conditions.gpu},
                 {plan.trace ? "trace" : "prompts", plan.prompt_file},
                 {"file-digest", file.digest},
                 {"endpoint", plan.endpoint.path.substr(0, plan.endpoint.path.find('?'))},
                 {"headers", join(headers, ", ")},
                 {"extra-body", plan.shape.shown},
                 {"text-prompts", plan.text_prompts ? "true" : ""},
                 {"num-prompts", unless(plan.prompts.value_or(0), 0)},
                 {"duration", unless(plan.duration.value_or(0), 0)},
                 {"prefix-len", unless(plan.prefix_tokens, 0)},
                 {"num-prefixes", unless(plan.prefixes, 1)},
                 {"turns", unless(plan.turns, 1)},
                 {"trace-speed", unless(plan.trace_speed, 1)},
                 {"trace-block-size", unless(plan.trace_block, SweepPlan().trace_block)},
                 {"burstiness", unless(plan.burstiness, 1)},
                 {"multiplier", plan.prompts || plan.duration || plan.trace ? "" : std::to_string(plan.multiplier)},
                 {"range-ratio", format_number(plan.range_ratio)},
                 {"ignore-eos", plan.ignore_eos ? "true" : "false"},
                 {"warmups", std::to_string(plan.warmups)},
                 {"request-rate", rates.empty() ? "inf" : join(rates, ",")},
                 {"seed", plan.seed ? std::to_string(*plan.seed) : ""},
                 {"slo", format_limits(plan.slo)}};
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

}  // namespace

Report run_benchmark(Backend& backend, const BenchmarkRequest& request, acceptance::LogFolder& logs, Console& console) {
  const double started = real_clock().now();
  Report report{
      .assay_version = version(),
      .node = request.node_name,
      .started = utc_timestamp(),
      .scope = {.level = "serving", .bench = true, .checks = {{.name = serving_check, .command = request.command}}},
      .kind = Report::Kind::Serving};
  const auto profile = [&] { return load_profile(request.profile, report); };
  profile();  // so that a mistake in it shows before the load
  logs.note(request.command);
  if (const auto& keys = request.file.unsent_keys; !keys.empty()) {
    logs.tell(fmt::format("These keys of {} are not sent, unless a line has them in 'extra_body': {}",
                          request.plan.prompt_file, join({keys.begin(), keys.end()}, ", ")));
  }
  {
    PointReporter reporter(backend, request, report, logs, console);
    add_to_report(run_sweep(request.plan, request.file.prompts, reporter), request.plan, report);
    report.scope.checks.front().settings = settings_of(request.plan, request.file, reporter.conditions);
  }
  console.end_progress();
  report.seconds = real_clock().now() - started;
  judge(report, profile());
  for (const Group& group : request.plan.groups) {
    const Sheet sheet = serving_sheet({&report, 1}, std::to_string(group.number));
    if (!sheet.rows.empty())
      logs.save(logs.path("inference", "inference", file_ending(group) + ".csv"), [&] { return to_csv(sheet); });
  }
  return report;
}

}  // namespace assay::serving
