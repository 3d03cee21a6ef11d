#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "inference/metrics.hpp"
#include "inference/results.hpp"

namespace assay::inference {
namespace {

Labels labels_of(const Group& group) {
  return {{"group", std::to_string(group.number)},
          {"input", group.input > 0 ? std::to_string(group.input) : "file"},
          {"output", std::to_string(group.output)}};
}

class Recorder {
 public:
  Recorder(const SweepPlan& plan, Report& report) : plan_(plan), report_(report) {}

  void add(const SloResult& result) {
    labels_ = labels_of(result.group);
    add("slo_concurrency", result.concurrency).detail = result.remark;
  }

  void add_warmup(const Point& point) {
    labels_ = labels_of(point.group);
    add("warmup_failed", point.failed()).detail = describe(point.troubles);
  }

  void add(const Point& point) {
    labels_ = labels_of(point.group);
    labels_["concurrency"] = std::to_string(point.concurrency);
    if (!point.skipped.empty()) {
      for (const char* name : {"completed", "broken"}) add(name, Reading::missing(point.skipped));
      return;
    }
    add_counts(point);
    if (!plan_.slo.empty()) add("slo_met", point.meets(plan_.slo, plan_.slo_percentile) ? 1 : 0);
    add_rates(point);
    add_latencies(point);
    if (point.gpus)
      add("gpu_faults", static_cast<double>(point.gpus->faults.size())).detail = join(point.gpus->faults, "; ");
    if (point.completed == 0) return;
    add("client_busy", point.client_busy);
    add("client_lag", point.client_lag);
    if (point.gpus) add_gpus(point, *point.gpus);
  }

 private:
  Measurement& add(const std::string& name, Reading reading) {
    const auto metric = std::find_if(metrics_.begin(), metrics_.end(),
                                     [&](const Metric& each) { return each.name == "inference." + name; });
    return report_.measurements.emplace_back(
        Measurement{metric->name, std::string(node_subject), metric->unit, labels_, std::move(reading)});
  }
  Measurement& add(const std::string& name, double value) { return add(name, Reading::of(value)); }

  void add_counts(const Point& point) {
    add("requests", point.requests);
    add("completed", point.completed);
    add("failed", point.failed()).detail = describe(point.troubles);
    for (const auto& [name, ending] :
         {std::pair{"broken", Ending::Broken}, {"refused", Ending::Refused}, {"short", Ending::Short}}) {
      std::vector<Trouble> alike = point.troubles;
      std::erase_if(alike, [wanted = ending](const Trouble& each) { return each.ending != wanted; });
      Measurement& count = add(name, point.count(ending));
      count.detail = describe(alike);
      if (!alike.empty()) count.advice = alike.front().advice;
    }
    add("duration", point.seconds);
    add("miscounted", point.miscounted).detail =
        point.miscounted > 0
            ? fmt::format("it counts {} tokens a prompt on average", point.input_tokens / point.completed)
            : "";
    add("uncounted", point.uncounted);
    add("unstreamed", point.unstreamed);
  }

  void add_rates(const Point& point) {
    const auto per = [&](double amount, double divisor, bool known = true) {
      return point.completed == 0 ? Reading::missing("no request completed")
             : known              ? Reading::of(amount / divisor)
                                  : Reading::missing("the server does not count the prompts' tokens");
    };
    const auto input = static_cast<double>(point.input_tokens), output = static_cast<double>(point.output_tokens);
    add("input_tokens", per(input, 1, point.inputs_known));
    add("output_tokens", per(output, 1));
    if (point.cached_tokens) add("cached_tokens", static_cast<double>(*point.cached_tokens));
    add("request_throughput", per(point.completed, point.seconds));
    add("output_throughput", per(output, point.seconds));
    add("total_throughput", per(input + output, point.seconds, point.inputs_known));
    if (!plan_.goodput.empty()) add("goodput", per(point.good, point.seconds)).detail = format_limits(plan_.goodput);
  }

  void add_latencies(const Point& point) {
    for (const auto& [latency, figures] : point.latencies) {
      const std::string name = latency_names[latency];
      add(name, figures.mean).labels["figure"] = "mean";
      add(name, figures.median).labels["figure"] = "median";
      for (const auto& [p, value] : figures.percentiles) add(name, value).labels["figure"] = "p" + format_number(p);
    }
  }

  void add_gpus(const Point& point, const GpuUse& gpus) {
    add("power", gpus.watts).detail = gpus.devices;
    add("tokens_per_joule",
        gpus.joules.value ? Reading::of(static_cast<double>(point.output_tokens) / *gpus.joules.value) : gpus.joules);
    add("temperature", gpus.temperature);
    add("throttled", gpus.throttled).detail = gpus.reasons;
  }

  const SweepPlan& plan_;
  Report& report_;
  std::vector<Metric> metrics_ = metrics();
  Labels labels_;
};

}  // namespace

std::vector<Metric> metrics() {
  std::vector<Metric> all{{"requests", "count", "requests"},
                          {"completed", "count", "completed requests"},
                          {"failed", "count", "requests that did not complete"},
                          {"broken", "count", "broken requests"},
                          {"refused", "count", "refused requests"},
                          {"short", "count", "short answers"},
                          {"duration", "s", "duration of the point"},
                          {"miscounted", "count", "prompts whose length the server counts otherwise"},
                          {"uncounted", "count", "answers without the server's token count"},
                          {"unstreamed", "count", "answers that came in one chunk"},
                          {"warmup_failed", "count", "warm-up requests that did not complete"},
                          {"input_tokens", "count", "input tokens"},
                          {"output_tokens", "count", "output tokens"},
                          {"cached_tokens", "count", "input tokens that the server had cached"},
                          {"request_throughput", "requests/s", "request throughput"},
                          {"output_throughput", "tokens/s", "output throughput"},
                          {"total_throughput", "tokens/s", "input and output throughput"},
                          {"goodput", "requests/s", "throughput of requests within the limits"},
                          {"ttft", "ms", "time to the first token", {"figure"}},
                          {"tpot", "ms", "time for each output token after the first", {"figure"}},
                          {"itl", "ms", "gap between chunks", {"figure"}},
                          {"e2el", "ms", "end-to-end latency", {"figure"}},
                          {"client_busy", "%", "share of the time that the client was busy"},
                          {"client_lag", "ms", "the client's mean delay in reading"},
                          {"power", "W", "power of the server's GPUs"},
                          {"tokens_per_joule", "tokens/J", "output tokens a joule"},
                          {"temperature", "C", "highest GPU temperature"},
                          {"throttled", "%", "share of the time that a GPU was slowed down"},
                          {"gpu_faults", "count", "lost GPUs and hardware errors"},
                          {"slo_met", "flag", "within the SLO"},
                          {"slo_concurrency", "count", "highest concurrency within the SLO"}};
  for (Metric& metric : all) {
    metric.name.insert(0, "inference.");
    metric.labels.insert(metric.labels.begin(), {"group", "input", "output", "concurrency"});
    metric.per = Per::Node;
  }
  return all;
}

void add_to_report(const Sweep& sweep, const SweepPlan& plan, Report& report) {
  Recorder recorder(plan, report);
  for (const Point& point : sweep.warmups) recorder.add_warmup(point);
  for (const Point& point : sweep.points) recorder.add(point);
  for (const SloResult& result : sweep.slo) recorder.add(result);
  if (!sweep.stopped) return;
  report.results.push_back({"inference", std::string(node_subject), sweep.stopped->outcome(), sweep.stopped->what()});
  report.interrupted = sweep.stopped->outcome() == Outcome::Interrupted;
}

}  // namespace assay::inference
