// What the programs that read the host's parts print, and the manifest.

#include <cmath>

#include "base/error.hpp"
#include "formats/chrony.hpp"
#include "formats/disk_tools.hpp"
#include "formats/dmidecode.hpp"
#include "formats/imex_domain.hpp"
#include "formats/ipmitool.hpp"
#include "formats/mdstat.hpp"
#include "manifest/manifest_file.hpp"
#include "target.hpp"

namespace assay::fuzz {
namespace {

void require_something(bool found) {
  if (!found) throw InputError("nothing was found");
}

void memory_slots(const std::string& input) {
  const std::vector<MemorySlot> slots = parse_memory_slots(input);
  for (const MemorySlot& slot : slots) require(!slot.gib || (std::isfinite(*slot.gib) && !slot.is_empty));
  require_something(!slots.empty());
}

void ipmitool(const std::string& input) {
  const std::vector<BmcSensor> sensors = parse_bmc_sensors(input);
  for (const BmcSensor& sensor : sensors) require(sensor.unit.empty() || sensor.value.has_value());
  const auto state = parse_bmc_log_state(input);
  require(!state || state->entries <= 65535);
  require_something(!parse_bmc_events(input).empty() || !sensors.empty() || state.has_value());
}

void disk_tools(const std::string& input) {
  imex_domain_status(input);
  const auto log = parse_smart_log(input);
  require(!log || log->critical_warning < 256);
  require_something(!parse_fio_jobs(input).empty() || log.has_value());
}

void mdstat(const std::string& input) {
  const std::vector<RaidArray> arrays = parse_mdstat(input);
  for (const RaidArray& array : arrays) require(array.lacking >= 0);
  require_something(!arrays.empty());
}

void chrony(const std::string& input) {
  const auto tracking = parse_chrony_tracking(input);
  require_something(tracking.has_value());
  require(std::isfinite(tracking->offset));
}

/// A fleet's nodes must get what the file says.
void order_sheet(const std::string& input) {
  using namespace manifest;
  const std::vector<Line> lines = parse_manifest(input, "manifest");
  const std::string word = encode(lines);
  require(must_accept([&] { return encode(decode(word)); }) == word);
  for (const Line& line : lines) {
    for (const auto& [name, wanted] : line.wanted) satisfies(property_of(line.section, name), input, wanted);
  }
}

}  // namespace

Targets host_tool_targets() {
  return {{"memory_slots", memory_slots},
          {"ipmitool", ipmitool},
          {"disk_tools", disk_tools},
          {"mdstat", mdstat},
          {"chrony", chrony},
          {"manifest", order_sheet}};
}

}  // namespace assay::fuzz
