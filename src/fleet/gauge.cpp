#include "fleet/gauge.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/inventory.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace assay::fleet {
namespace {

/// Small messages measure the host's delays.
bool is_large(const Labels& labels) {
  try {
    return parse_size(fact(labels, "size")) >= 16 * MiB;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string Gauge::limit(double usual, double allowed, const std::string& unit) const {
  return (more_is_better ? ">= " : "<= ") + format_quantity(bound(usual, allowed), unit);
}

std::optional<Gauge> gauge_of(const Measurement& each) {
  const std::string_view metric = each.metric;
  const auto is = [&](const char* label, std::string_view value) { return fact(each.labels, label) == value; };
  const auto when = [&](bool holds, Gauge gauge) {
    return holds && !each.labels.contains("self_test") ? std::optional(gauge) : std::nullopt;
  };
  if (metric == "copy.bandwidth") {
    const bool on_device = is("direction", "d2d") || is("direction", "read");
    return when(is("mode", "alone") && is_large(each.labels) && (on_device || is("memory", "local")),
                {true, on_device ? 5.0 : 10.0});
  }
  if (metric == "compute.tflops") return when(is("case", "square"), {true, 5});
  if (metric == "stress.tflops") return when(is("phase", "steady") && is("load", "full"), {true, 5});
  if (metric == "stress.temperature") return when(is("phase", "steady") && is("load", "full"), {false, 8, false});
  if (metric == "peer.bandwidth" || metric == "peer.min") return when(is_large(each.labels), {true, 5});
  if (metric == "nccl.busbw") return when(is_large(each.labels), {true, 8});
  if (metric == "rdma.bandwidth") return when(true, {true, 5});
  if (metric == "rdma.latency") return when(true, {false, 25});
  return when(metric.starts_with("train.") && each.unit == "tokens/s", {true, 5});
}

std::string case_title(const std::string& metric, const Labels& labels) {
  std::vector<std::string> values;
  for (const auto& [key, value] : labels) {
    if (key != "shape") values.push_back(key == "ranks" || key == "nodes" ? fmt::format("{}={}", key, value) : value);
  }
  return values.empty() ? metric : fmt::format("{} ({})", metric, join(values, ", "));
}

}  // namespace assay::fleet
