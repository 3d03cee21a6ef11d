#include "base/units.hpp"
#include "base/version.hpp"
#include "codec/json.hpp"
#include "serving/results.hpp"

namespace assay::serving {
namespace {

Json or_null(bool known, const Json& value) { return known ? value : Json(); }
Json or_null(const Reading& reading) { return or_null(reading.value.has_value(), reading.value.value_or(0)); }

void add_latencies(Json& json, const Point& point, const SweepPlan& plan) {
  for (const Latency latency : {Latency::Ttft, Latency::Tpot, Latency::Itl, Latency::E2el, Latency::ClientQueue}) {
    const bool known = point.latencies.contains(latency);
    Figures figures = known ? point.latencies.at(latency) : Figures{};
    const std::string ending = "_" + latency_names[latency] + "_ms";
    json["mean" + ending] = or_null(known, figures.mean);
    json["median" + ending] = or_null(known, figures.median);
    json["std" + ending] = or_null(known, figures.deviation);
    for (const double p : plan.percentiles)
      json["p" + format_number(p) + ending] = or_null(known, figures.percentiles[p]);
  }
}

void add_answers(Json& json, const Point& point) {
  for (const Answer& answer : point.answers) {
    const bool completed = answer.ending == Ending::Completed;
    json["input_lens"].push_back(or_null(answer.input_tokens.has_value(), answer.input_tokens.value_or(0)));
    json["output_lens"].push_back(answer.tokens());
    json["start_times"].push_back(answer.started);
    json["queue_times"].push_back(answer.queued.value_or(0));
    json["ttfts"].push_back(or_null(completed, answer.first_token - answer.started));
    json["itls"].push_back(completed ? Json(answer.gaps) : Json::array());
    json["errors"].push_back(answer.detail.empty() ? answer.cause.text()
                                                   : answer.cause.text() + ": " + answer.detail.text());
  }
}

void add_own_keys(Json& json, const Point& point, const Conditions& conditions) {
  json["schema_version"] = 1;
  json["assay_version"] = version();
  json["simulated"] = conditions.simulated;
  if (conditions.simulated) json["notice"] = simulated_notice;
  json["served_model_name"] = conditions.served_name;
  json["gpu"] = or_null(!conditions.gpu.empty(), conditions.gpu);
  json["random_input_len"] = or_null(point.group.input > 0, point.group.input);
  json["random_output_len"] = point.group.output;
  json["itl_measures"] = "the gap between chunks";
  json["interrupted"] = point.unfinished > 0;
  json["unfinished"] = point.unfinished;
  json["total_chunks"] = point.chunks;
  json["total_cached_tokens"] = or_null(point.cached_tokens.has_value(), point.cached_tokens.value_or(0));
  json["failures"] = Json::array();
  for (const Trouble& each : point.troubles)
    json["failures"].push_back({{"count", each.count}, {"cause", each.cause.text()}, {"example", each.example.text()}});
  json["client_busy_percent"] = point.client_busy;
  const Arrivals arrivals = point.arrivals.value_or(Arrivals{});
  json["offered_rate"] = or_null(arrivals.offered > 0, arrivals.offered);
  json["achieved_rate"] = or_null(arrivals.offered > 0, arrivals.achieved);
  json["unsent"] = arrivals.unsent;
  json["false_counts"] = point.falsely_counted;
  for (const auto& [name, value] : point.server) json[name] = value;
  if (!point.gpus) return;
  json["gpu_power_w"] = or_null(point.gpus->watts);
  json["gpu_energy_j"] = or_null(point.gpus->joules);
  json["gpu_throttled_percent"] = or_null(point.gpus->throttled);
}

}  // namespace

std::string to_json(const Point& point, const SweepPlan& plan, const Conditions& conditions) {
  const char* backend = plan.api == Api::Chat ? "openai-chat" : "openai";
  const auto rate = [&](std::int64_t count) {
    return or_null(point.unfinished == 0, static_cast<double>(count) / point.seconds);
  };
  Json json{{"date", conditions.date},
            {"backend", backend},
            {"endpoint_type", backend},
            {"label", nullptr},
            {"model_id", conditions.model},
            {"tokenizer_id", conditions.model},
            {"num_prompts", point.requests + point.unfinished},
            {"request_rate", point.rate ? Json(*point.rate) : Json("inf")},
            {"burstiness", plan.burstiness},
            {"max_concurrency", or_null(point.concurrency != no_cap, point.concurrency)},
            {"duration", point.seconds},
            {"completed", point.completed},
            {"failed", point.failed()},
            {"total_input_tokens", or_null(point.inputs_known, point.input_tokens)},
            {"total_output_tokens", point.output_tokens},
            {"request_throughput", rate(point.completed)},
            {"request_goodput", or_null(!plan.goodput.empty(), rate(point.good))},
            {"output_throughput", rate(point.output_tokens)},
            {"total_token_throughput", or_null(point.inputs_known, rate(point.input_tokens + point.output_tokens))},
            {"max_output_tokens_per_s", point.peak_tokens_per_second},
            {"max_concurrent_requests", point.peak_requests}};
  add_latencies(json, point, plan);
  add_own_keys(json, point, conditions);
  add_answers(json, point);
  return pretty(json);
}

}  // namespace assay::serving
