#include "checks/soak_metrics.hpp"

namespace assay::soak_metric {

const Metric duration{"soak.duration", "s", "time watched", {}, Per::Node};
const Metric gap{"soak.gap", "s", "time in which the soak did not run", {}, Per::Node};
const Metric unwatched{"soak.unwatched", "%", "share of the soak without readings of this device"};
const Metric day{"soak.day", "flag", "single-bit errors were watched for 24 h"};
const Metric ecc_single{"soak.ecc_single", "count", "most single-bit ECC errors in any 24 h of the soak"};
const Metric ecc_double{"soak.ecc_double", "count", "double-bit ECC errors in the soak, or since the driver loaded"};
const Metric remapped{"soak.remapped", "count", "rows remapped and pages retired in the soak"};
const Metric remap_pending{"soak.remap_pending", "flag", "row remapping pending at some time in the soak"};
const Metric remap_failed{"soak.remap_failed", "flag", "row remapping failed at some time in the soak"};
const Metric pcie_replays{"soak.pcie_replays", "count", "most PCIe replays in any 24 h of the soak"};
const Metric link_errors{"soak.link_errors", "count", "errors on direct links in the soak"};
const Metric links_lost{"soak.links_lost", "count", "direct links that went down in the soak"};
const Metric xids{"soak.xids", "count", "Xid errors in the soak", {"class"}};
const Metric alarm{"soak.alarm", "level", "highest alarm that the device raised in the soak"};
const Metric temperature{"soak.temperature", "C", "highest temperature in the soak"};
const Metric memory_temperature{"soak.memory_temperature", "C", "highest memory temperature in the soak"};
const Metric power{"soak.power", "W", "mean power in the soak"};
const Metric over_limit{"soak.over_limit", "s", "time at over 110% of the power limit"};
const Metric clock_event{"soak.clock_event", "s", "time with the clock held down in the soak", {"reason"}};
const Metric loads{"soak.loads", "count", "loads run and verified"};
const Metric loads_missed{"soak.loads_missed", "count", "loads that could not run"};
const Metric load_failures{"soak.load_failures", "count", "loads that hung, overheated or gave wrong data"};

std::vector<Metric> all() {
  return {
      duration,     gap,          unwatched,   day,        ecc_single,   ecc_double,   remapped,    remap_pending,
      remap_failed, pcie_replays, link_errors, links_lost, xids,         alarm,        temperature, memory_temperature,
      power,        over_limit,   clock_event, loads,      loads_missed, load_failures};
}

}  // namespace assay::soak_metric
