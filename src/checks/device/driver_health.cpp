#include "checks/device/driver_health.hpp"

namespace assay::checks::health {
namespace {

Evidence explain_recovery(double action) {
  switch (static_cast<Recovery>(static_cast<int>(action))) {
    case Recovery::None: return {};
    case Recovery::Reset:
      return {.detail = phrase("it asks for a reset"),
              .advice = phrase("Reset the GPU or reboot the node, then test again.")};
    case Recovery::Reboot:
      return {.detail = phrase("it asks for a reboot"), .advice = phrase("Reboot the node, then test again.")};
    case Recovery::DrainPeers:
      return {.detail = phrase("it asks for an end to the traffic between GPUs"),
              .advice = phrase("Stop every job on the node, then test again.")};
    case Recovery::DrainAndReset:
      return {.detail = phrase("it asks for a reset once the jobs have ended"),
              .advice = phrase("Reset the GPU or reboot the node, then test again.")};
    case Recovery::RecoverDomain:
      return {.detail = phrase("it asks for the recovery of its IMEX domain"),
              .advice = phrase("Restart nvidia-imex on every node of the domain, then test again.")};
  }
  return {};
}

MetricSpec lasting_count(const char* name, const char* title) {
  return {
      .name = name, .unit = "count", .title = title, .labels = {"phase"}, .role = Role::State, .better = Better::Lower};
}

}  // namespace

const std::vector<Probe>& driver_probes() {
  static const std::vector<Probe> all{
      {{"health.recovery_action", "count", "recovery action that the driver asks for, by its number", {"phase"}},
       Sensor::RecoveryAction,
       explain_recovery},
      {{"health.sram_double", "count", "uncorrectable SRAM errors since the driver loaded", {"phase"}},
       Sensor::SramDouble},
      {lasting_count("health.sram_double_lifetime", "uncorrectable SRAM errors ever"), Sensor::SramDoubleLifetime},
      {{"health.sram_threshold", "flag", "SRAM errors past the maker's threshold", {"phase"}},
       Sensor::SramThresholdExceeded},
      {{"health.repair_pending", "flag", "repair of a memory channel or of cores pending", {"phase"}},
       Sensor::RepairPending},
      {{"health.unrepairable", "flag", "memory beyond repair", {"phase"}}, Sensor::Unrepairable},
      {lasting_count("health.banks_without_spares", "memory banks with no spare row"), Sensor::BanksWithoutSpares},
      {lasting_count("health.banks_low_on_spares", "memory banks with few spare rows"), Sensor::BanksLowOnSpares},
      {{"health.slowdown_time", "s", "time under a hardware slowdown since the driver loaded", {"phase"}},
       Sensor::HardwareSlowdownTime},
      {{"health.records_corrupt", "flag", "the device's own records (infoROM) corrupt", {"phase"}},
       Sensor::RecordsCorrupt},
      {{"health.host_links_down", "count", "C2C links to the host down", {"phase"}}, Sensor::HostLinksDown},
      {{"health.host_link_errors", "count", "errors on the C2C links since the driver loaded", {"phase"}},
       Sensor::HostLinkErrors}};
  return all;
}

}  // namespace assay::checks::health
