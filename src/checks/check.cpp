#include "checks/check.hpp"

#include <algorithm>

#include "checks/soak_metrics.hpp"
#include "core/text.hpp"

namespace assay {
namespace {

template <class Named>
const Named& find_named(std::string_view what, std::string_view name, const std::vector<Named>& all) {
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const Named& each : all) names.push_back(each.name);
  return all[find_name(what, replace_all(std::string(name), "_", "-"), names)];
}

}  // namespace

bool Check::has_knob(std::string_view wanted) const {
  return std::any_of(knobs.begin(), knobs.end(), [&](const Knob& each) { return each.name == wanted; });
}

const Knob& Check::knob(std::string_view wanted) const { return find_named(name + " setting", wanted, knobs); }

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks{
      inventory_check(), gpudirect_check(), xid_check(),  health_check(), nvlink_check(),  fabric_check(),
      ports_check(),     pcie_check(),      copy_check(), memory_check(), compute_check(), stress_check(),
      peer_check(),      jitter_check(),    nccl_check(), train_check(),  rdma_check(),    dcgm_check()};
  return checks;
}

const Check& find_check(std::string_view name) { return find_named("check", name, all_checks()); }

Catalog metric_catalog() {
  Catalog catalog;
  for (const Check& check : all_checks()) {
    for (const Metric& metric : check.metrics) catalog.entries.push_back({metric, check.name});
  }
  for (const Metric& metric : soak_metric::all()) catalog.entries.push_back({metric, std::string(soak_check)});
  catalog.label_values = {{"access", access_names.all()},
                          {"case", {"square", "best"}},
                          {"class", fault_class_names.all()},
                          {"counter", {"errors", "flaps", "pfc", "ecn"}},
                          {"direction", direction_names.all()},
                          {"engine", engine_names.all()},
                          {"kind", link_error_names.all()},
                          {"layer", {"infiniband", "ethernet"}},
                          {"link", link_names.all()},
                          {"load", {"full", "limited", "pulsed", "rotating"}},
                          {"memory", {"local", "unplaced", "pageable"}},
                          {"method", {"exact", "repeat", "sampled", "finite"}},
                          {"mode", {"alone", "together"}},
                          {"operation", collective_names.all()},
                          {"path", {"loopback", "two-node", "unknown"}},
                          {"period", {"earlier", "run"}},
                          {"phase", {"before", "after", "warmup", "steady"}},
                          {"precision", precision_names.all()},
                          {"route", {"host", "peer"}},
                          {"severity", {"fatal", "other"}},
                          {"side", {"h2d", "d2h", "forward", "reverse"}},
                          {"tensor", {"gradients", "weights"}},
                          {"timing", {"burst", "sustained"}},
                          {"way", {"out", "in"}},
                          {"ways", {"one", "both"}},
                          {"wiring", {"board", "other"}}};
  for (const char* operation : {"exchange", "write", "read", "send"})
    catalog.label_values["operation"].emplace_back(operation);
  catalog.label_values["precision"].emplace_back("rotation");
  for (const ClockEvent& event : clock_event::slowdowns) catalog.label_values["reason"].emplace_back(event.name);
  return catalog;
}

}  // namespace assay
