#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/names.hpp"
#include "device/activity.hpp"
#include "model/fault_event.hpp"
#include "model/measurement.hpp"

namespace assay {

enum class Sensor {
  // Readings
  Temperature,        ///< °C
  MemoryTemperature,  ///< °C
  Power,              ///< W, at this moment
  AveragePower,       ///< W, over about the last second
  CoreClock,          ///< MHz
  MemoryClock,        ///< MHz
  ClockEvents,        ///< bits of clock_events
  Utilization,        ///< %
  MemoryUtilization,  ///< %
  MemoryUsed,         ///< bytes
  Processes,          ///< compute processes that hold the device
  PcieGeneration,
  PcieWidth,
  FabricReady,  ///< 1 once the switches' manager has set the device up
  // Error counters, since the driver loaded unless they say otherwise
  EccEnabled,
  EccSingle,
  EccDouble,
  EccSingleLifetime,
  EccDoubleLifetime,
  RemappedCorrectable,
  RemappedUncorrectable,
  RemapPending,
  RemapFailed,
  RetiredPages,
  RetirementPending,
  PcieReplays,
  AerCorrectable,
  AerUncorrectable,
  // What the hardware is built or set for
  MemoryTotal,          ///< bytes
  PowerLimit,           ///< W
  DefaultPowerLimit,    ///< W
  SlowdownTemperature,  ///< °C
  MaxCoreClock,         ///< MHz
  MaxMemoryClock,       ///< MHz
  MemoryBusWidth,       ///< bits
  Cores,                ///< FP32 lanes
  MaxPcieGeneration,    ///< that both the device and its slot support
  MaxPcieWidth,
  // Many devices lack these
  Energy,              ///< J, since the driver loaded
  Alarm,               ///< the device's own verdict: 0 normal, 1 minor, 2 major, 3 critical
  FanSpeed,            ///< %
  EncoderUtilization,  ///< %
  DecoderUtilization,  ///< %
  GraphicsClock,       ///< MHz
  VideoClock,          ///< MHz
  MemoryReserved,      ///< bytes that the driver keeps
  // What newer drivers know of the device's health
  RecoveryAction,  ///< what the driver asks for, as a Recovery
  SramDouble,      ///< uncorrectable errors in caches and registers, since the driver loaded
  SramDoubleLifetime,
  SramThresholdExceeded,  ///< 1 once they have passed the maker's limit
  RepairPending,          ///< 1 while a memory channel or a cluster of cores waits for a spare
  Unrepairable,           ///< 1 once memory has a fault that no spare can replace
  BanksWithoutSpares,     ///< memory banks that have no spare row left
  BanksLowOnSpares,
  HardwareSlowdownTime,  ///< seconds under a thermal slowdown or a power brake, since the driver loaded
  RecordsCorrupt,        ///< 1 where the flash memory that keeps the device's error history fails its checksum
  FabricFaults,          ///< bits, by FabricFault
  DevicePcieGeneration,  ///< the highest that the device supports in any slot
  // Links to the host's processor other than PCIe, such as Grace's C2C
  HostLinksDown,
  HostLinkRate,    ///< GB/s each way, of all together
  HostLinkErrors,  ///< damaged and repeated packets, since the driver loaded
  // A network port on the device itself, such as an NPU's RoCE port; counted since the driver loaded
  PortErrors,  ///< damaged frames and packets, both ways
  PortRetransmissions,
  PortPauses,  ///< frames by which the switch has asked it to wait
};

inline constexpr std::size_t sensor_count = static_cast<std::size_t>(Sensor::PortPauses) + 1;

/// A device whose PCIe link had fewer lanes at the survey than it could have has their number as this fact.
inline constexpr const char* narrow_link_fact = "narrow_pcie_lanes";

/// Recovery is what a driver asks for before the device does more work. The numbers are NVML's.
enum class Recovery { None, Reset, Reboot, DrainPeers, DrainAndReset, RecoverDomain };

/// FabricFault is one of a device's complaints about the switches that join it to others. The last two are summaries.
enum class FabricFault {
  DegradedBandwidth,
  RouteRecovery,
  RouteUnhealthy,
  AccessTimeoutRecovery,
  IncorrectConfiguration,
  Unhealthy,
  LimitedCapacity
};

inline constexpr Names<FabricFault, 7> fabric_fault_names{
    "fabric fault",
    {"degraded_bandwidth", "route_recovery", "route_unhealthy", "access_timeout_recovery", "incorrect_configuration",
     "unhealthy", "limited_capacity"}};

constexpr unsigned bit_of(FabricFault fault) { return 1U << static_cast<unsigned>(fault); }

/// Returns the names of the faults in a reading of Sensor::FabricFaults.
inline std::vector<std::string> fabric_faults_in(double reading) {
  std::vector<std::string> names = fabric_fault_names.all();
  std::erase_if(names, [&](const std::string& name) {
    return (static_cast<unsigned>(reading) & bit_of(fabric_fault_names.parse(name))) == 0;
  });
  return names;
}

struct ClockEvent {
  std::uint64_t bit;
  const char* name;

  bool is_in(double reading) const { return (static_cast<std::uint64_t>(reading) & bit) != 0; }
};

/// These say why a device runs below its top clock. The bits are NVML's; other vendors map theirs onto them.
namespace clock_event {
inline constexpr ClockEvent idle{0x1, "idle"}, application_clocks{0x2, "application_clocks"},
    power_cap{0x4, "power_cap"}, hardware_slowdown{0x8, "hardware_slowdown"}, sync_boost{0x10, "sync_boost"},
    software_thermal{0x20, "software_thermal"}, hardware_thermal{0x40, "hardware_thermal"},
    power_brake{0x80, "power_brake"}, display_clock{0x100, "display_clock"};

/// The slowdowns are all events but `idle`, which only says that there is no work.
inline constexpr std::array slowdowns{application_clocks, power_cap,        hardware_slowdown, sync_boost,
                                      software_thermal,   hardware_thermal, power_brake,       display_clock};

inline std::vector<std::string> slowdown_names() {
  std::vector<std::string> names;
  for (const ClockEvent& event : slowdowns) names.emplace_back(event.name);
  return names;
}
}  // namespace clock_event

/// Telemetry reads one device without loading it. Every call throws Failure (Lost) once the device is gone.
class Telemetry {
 public:
  virtual ~Telemetry() = default;

  virtual Reading read(Sensor sensor) = 0;

  virtual Activity& activity() = 0;

  /// Starts collecting the driver's error events. Throws Failure (Unavailable) where it cannot.
  virtual void watch_faults() = 0;

  /// Returns the events since the last call. It is the only call that still answers for a lost device.
  virtual std::vector<FaultEvent> take_faults() = 0;
};

}  // namespace assay
