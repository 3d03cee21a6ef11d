#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "catalog/catalog.hpp"
#include "catalog/serving.hpp"
#include "serving/results.hpp"

namespace assay::serving {
namespace {

/// The streams that were cut off took their share of the server, and their tokens are not counted.
Reading no_rate() { return Reading::missing(phrase("the point was interrupted")); }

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

  void add_metrics_page(const Message& lack) {
    labels_ = {};
    add("server_metrics", lack.empty() ? 1 : 0).detail = lack;
  }

  void add_first_check(const AnswerCheck& check, const std::vector<KeptAnswer>& answers) {
    labels_ = {};
    add(check);
    for (const KeptAnswer& answer : answers) {
      labels_ = {{"prompt", answer.prompt}};
      add("answer", answer.tokens).detail = verbatim(answer.text);
    }
  }

  void add(const Point& point) {
    labels_ = labels_of(point.group);
    labels_["concurrency"] = format_level(point.concurrency);
    if (point.rate) labels_["request_rate"] = format_number(*point.rate);
    if (!point.skipped.empty()) {
      for (const char* name : {"completed", "broken"}) add(name, Reading::missing(point.skipped));
      return;
    }
    add_counts(point);
    if (!plan_.slo.empty() && point.unfinished == 0)
      add("slo_met", point.meets(plan_.slo, plan_.slo_percentile) ? 1 : 0);
    add_rates(point);
    add_latencies(point);
    for (const auto& [name, value] : point.server) add(name, value);
    if (point.check) add(*point.check);
    if (point.gpus)
      add("gpu_faults", static_cast<double>(point.gpus->faults.size())).detail =
          join_messages(point.gpus->faults, "; ");
    if (point.completed == 0) return;
    if (point.arrivals) add(*point.arrivals);
    add("client_busy", point.client_busy);
    add("client_lag", point.client_lag);
    if (point.gpus) add_gpus(point, *point.gpus);
  }

 private:
  Measurement& add(const std::string& name, Reading reading) {
    const MetricSpec& metric = catalog().find("inference." + name).metric;
    return report_.measurements.emplace_back(
        Measurement{metric.name, std::string(node_subject), metric.unit, labels_, std::move(reading)});
  }
  Measurement& add(const std::string& name, double value) { return add(name, Reading::of(value)); }

  void add(const AnswerCheck& check) {
    add("degenerate", check.degenerate).detail = check.degenerate_example;
    if (check.changed) add("answers_changed", *check.changed).detail = check.changed_example;
  }

  void add(const Arrivals& arrivals) {
    if (arrivals.offered > 0) {
      add("offered_rate", arrivals.offered);
      add("achieved_rate", arrivals.achieved);
      add("rate_reached", 100 * arrivals.achieved / arrivals.offered).detail =
          phrase("{} requests a second were offered, and {} achieved", format_number(arrivals.offered),
                 format_number(arrivals.achieved));
    }
    add("queued", arrivals.queued).detail =
        arrivals.unsent > 0 ? phrase("{} were never sent", arrivals.unsent) : Message();
    add("unsent", arrivals.unsent);
  }

  /// What an interrupted point had reached says nothing against a floor.
  static Reading amount(const Point& point, const Reading& reached) {
    if (point.unfinished == 0 || !reached.value) return reached;
    return Reading::missing(phrase("the point was interrupted at {}", fmt::format("{:.6g}", *reached.value)));
  }

  void add_counts(const Point& point) {
    add("requests", point.requests);
    add("completed", amount(point, Reading::of(point.completed)));
    add("failed", point.failed()).detail = describe(point.troubles);
    for (const auto& [name, ending] :
         {std::pair{"broken", Ending::Broken}, {"refused", Ending::Refused}, {"short", Ending::Short}}) {
      std::vector<Trouble> alike = point.troubles;
      std::erase_if(alike, [wanted = ending](const Trouble& each) { return each.ending != wanted; });
      Measurement& count = add(name, point.count(ending));
      count.detail = describe(alike);
      if (!alike.empty()) count.advice = alike.front().advice;
    }
    if (point.unfinished > 0) add("unfinished", point.unfinished);
    add("duration", amount(point, Reading::of(point.seconds)));
    add("miscounted", point.miscounted).detail =
        point.miscounted > 0 ? phrase("it counts {} tokens a prompt on average", point.input_tokens / point.completed)
                             : Message();
    add("uncounted", point.uncounted);
    add("unstreamed", point.unstreamed);
    add("hidden_tokens", point.hiding).detail = point.hiding_example;
    add("false_counts", point.falsely_counted).detail = point.false_count_example;
  }

  void add_rates(const Point& point) {
    const auto per = [&](double amount, double divisor, bool known = true) {
      return point.completed == 0 ? Reading::missing(phrase("no request completed"))
             : known              ? Reading::of(amount / divisor)
                                  : Reading::missing(phrase("the server does not count the prompts' tokens"));
    };
    const auto rate = [&](double amount, bool known = true) {
      return point.unfinished > 0 ? no_rate() : per(amount, point.seconds, known);
    };
    const auto input = static_cast<double>(point.input_tokens), output = static_cast<double>(point.output_tokens);
    add("input_tokens", amount(point, per(input, 1, point.inputs_known)));
    add("output_tokens", amount(point, per(output, 1)));
    if (point.cached_tokens)
      add("cached_tokens", amount(point, Reading::of(static_cast<double>(*point.cached_tokens))));
    add("request_throughput", rate(point.completed));
    add("output_throughput", rate(output));
    add("total_throughput", rate(input + output, point.inputs_known));
    if (!plan_.goodput.empty()) add("goodput", rate(point.good)).detail = verbatim(format_limits(plan_.goodput));
  }

  void add_latencies(const Point& point) {
    for (const auto& [latency, figures] : point.latencies) {
      const std::string name = latency_names[latency];
      add(name, figures.mean).labels["figure"] = "mean";
      Measurement& middle = add(name, figures.median);
      middle.labels["figure"] = "median";
      middle.samples = figures.part_medians;
      for (const auto& [p, value] : figures.percentiles) add(name, value).labels["figure"] = "p" + format_number(p);
    }
  }

  void add_gpus(const Point& point, const GpuUse& gpus) {
    add("power", gpus.watts).detail = verbatim(gpus.devices);
    add("tokens_per_joule", point.unfinished > 0 ? no_rate()
                            : gpus.joules.value
                                ? Reading::of(static_cast<double>(point.output_tokens) / *gpus.joules.value)
                                : gpus.joules);
    add("temperature", gpus.temperature);
    add("throttled", gpus.throttled).detail = verbatim(gpus.reasons);
  }

  const SweepPlan& plan_;
  Report& report_;
  Labels labels_;
};

}  // namespace

void add_to_report(const Sweep& sweep, const SweepPlan& plan, Report& report) {
  Recorder recorder(plan, report);
  if (sweep.metrics_lack) recorder.add_metrics_page(*sweep.metrics_lack);
  if (sweep.first_check) recorder.add_first_check(*sweep.first_check, sweep.answers);
  for (const Point& point : sweep.warmups) recorder.add_warmup(point);
  for (const Point& point : sweep.points) recorder.add(point);
  for (const SloResult& result : sweep.slo) recorder.add(result);
  if (!sweep.stopped) return;
  report.results.push_back(
      {serving_check, std::string(node_subject), sweep.stopped->outcome(), sweep.stopped->reason()});
  report.interrupted = sweep.stopped->outcome() == Outcome::Interrupted;
}

}  // namespace assay::serving
