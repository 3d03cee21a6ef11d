// A stand-in for libnvidia-ml.so.1 that answers as an H100 in a virtual machine does. Like an old driver, it lacks
// some optional functions.

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "nvml_answers.hpp"

using namespace stand_in;

namespace {

/// "nvlink=4" answers Hopper's fields, "nvlink=5" Blackwell's, and "nvlink=3" only those of an old driver. Negative for
/// a field that is not supported. With "link_drops=N", link N is down once its error counters have been read.
long nvlink_field(nvmlDevice_t device, unsigned id, unsigned link) {
  static long errors = 0;
  const long generation = setting("nvlink");
  if (generation < 0) return -1;
  if (id == NVML_FI_DEV_NVLINK_LINK_COUNT) return setting("listed_links", 18);
  if (generation == 3) return id == NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON ? 25000 : -1;
  static std::atomic<bool> dropped = false;
  if (id == NVML_FI_DEV_NVLINK_ERROR_DL_CRC && link == setting("link_drops")) dropped = true;
  if (id == NVML_FI_DEV_NVLINK_GET_STATE) {
    const bool down = is("links_down", device) || gpu_of(device) < setting("unbridged") ||
                      link >= setting("links_up", 64) || (dropped && link == setting("link_drops"));
    return down ? NVML_NVLINK_STATE_INACTIVE : NVML_NVLINK_STATE_ACTIVE;
  }
  if (id == NVML_FI_DEV_NVLINK_GET_SPEED) return setting("link_mbps", 26562);
  if (id == (generation == 4 ? NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX : NVML_FI_DEV_NVLINK_COUNT_XMIT_BYTES))
    return 1000 + link;
  const bool hoppers = id >= NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY && id <= NVML_FI_DEV_NVLINK_ERROR_DL_CRC;
  const bool blackwells =
      id >= NVML_FI_DEV_NVLINK_COUNT_MALFORMED_PACKET_ERRORS && id <= NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS;
  if (generation == 4 ? !hoppers : !blackwells) return -1;
  if (id == NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER) return link == 11 ? setting("effective_ber", 0xfff) : 0xfff;
  if (id == NVML_FI_DEV_NVLINK_COUNT_SYMBOL_BER) return 0xfee;
  const bool recoveries = id == NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY ||
                          id == NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS ||
                          id == NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS;
  const bool grows = (recoveries && is("link_errors", device)) || id == setting("growing_field");
  return setting("standing_errors", 0) + (grows && link == 11 ? setting("growth", 3) * errors++ : 0);
}

/// "c2c=N" joins each GPU to a Grace processor by five links, of which N are up.
long other_field(nvmlDevice_t device, unsigned id, unsigned scope) {
  if (id == NVML_FI_DEV_MEMORY_TEMP) return setting("memory_degrees", 48);
  if (id == setting("brake_field", NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN))
    return setting("braked_seconds", 0) * 1'000'000'000;
  if (id == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION) return setting("recovery_action", 0);
  if (id == NVML_FI_DEV_C2C_LINK_COUNT) return setting("c2c_listed", 5);
  if (id == NVML_FI_DEV_C2C_LINK_GET_STATUS) return scope < setting("c2c") ? 1 : 0;
  if (id == NVML_FI_DEV_C2C_LINK_GET_MAX_BW) return scope < setting("c2c") ? 44712 : -1;
  return nvlink_field(device, id, scope);
}

struct EventSet {
  int gpu = -1;
  long delivered = 0;
};

/// "stalls=N" makes that GPU's readings hang; with "lock=1" they hold a lock that all GPUs' readings need.
void misbehave(nvmlDevice_t device) {
  static std::mutex library;
  std::unique_lock held(library, std::defer_lock);
  if (setting("lock") == 1) held.lock();
  while (is("stalls", device)) ::usleep(50'000);
  if (is("crashes", device)) std::raise(SIGKILL);
}

}  // namespace

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

nvmlReturn_t nvmlInit_v2() { return setting("driver") == 0 ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS; }

const char* nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_DRIVER_NOT_LOADED ? "Driver Not Loaded"
         : result == NVML_ERROR_GPU_IS_LOST     ? "GPU is lost"
                                                : "Other";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) { return give(version, length, "580.1"); }
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int* version) { return give(version, 13000); }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { return give(count, stand_in::gpus()); }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  *device = reinterpret_cast<nvmlDevice_t>(std::size_t{index} + 1);
  while (is("nvml_hangs", *device)) ::pause();
  return is("lost", *device) ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* device) {
  return nvmlDeviceGetHandleByIndex_v2(
      static_cast<unsigned>(std::strtoul(std::strchr(address, ':') + 1, nullptr, 16)) - 0xa0, device);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  std::snprintf(pci->busId, sizeof pci->busId, "00000018:%02X:00.0", 0xa0 + gpu_of(device));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  if (instance_of(device) > 0) return give(name, length, "NVIDIA H100 80GB HBM3 MIG 3g.40gb");
  if (const char* model = std::getenv("ASSAY_STAND_IN_MODEL")) return give(name, length, model);
  return give(name, length, setting("unknown_model") == 1 ? "NVIDIA X9000" : "NVIDIA H100 80GB HBM3");
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  if (instance_of(device) > 0) return give(uuid, length, "MIG-" + std::to_string(instance_of(device)));
  return give(uuid, length, stand_in::uuid(gpu_of(device)));
}
nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char* serial, unsigned length) {
  return give(serial, length, "165" + std::to_string(gpu_of(device)));
}
nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char* version, unsigned length) {
  return give(version, length, is("old_vbios", device) ? "96.00.11" : "96.00.99");
}
nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
  return give(mode, is("exclusive", device) ? NVML_COMPUTEMODE_EXCLUSIVE_PROCESS : NVML_COMPUTEMODE_DEFAULT);
}
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* currentMode, unsigned* pendingMode) {
  return give(currentMode, is("mig", device));
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType, unsigned* temp) {
  misbehave(device);
  if (is("lost", device)) return NVML_ERROR_GPU_IS_LOST;
  return is("no_temperature", device) ? NVML_ERROR_NOT_SUPPORTED : give(temp, is("warm", device) ? 80 : 30);
}
nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device, nvmlTemperatureThresholds_t thresholdType,
                                               unsigned* temp) {
  return give(temp, 89);
}
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) { return give(power, 71810); }
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* limit) { return give(limit, 700000); }
nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned* defaultLimit) {
  return give(defaultLimit, 700000);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return give(clock, 345);
}
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return give(clock, type == NVML_CLOCK_MEM ? 2619 : 1980);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons) {
  return give(reasons, 1);
}
nvmlReturn_t nvmlDeviceGetMemoryBusWidth(nvmlDevice_t device, unsigned* busWidth) { return give(busWidth, 5120); }
nvmlReturn_t nvmlDeviceGetNumGpuCores(nvmlDevice_t device, unsigned* numCores) { return give(numCores, 16896); }
nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned* currLinkGen) {
  return give(currLinkGen, is("gen3", device) ? 3 : 5);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* currLinkWidth) {
  return give(currLinkWidth, gpu_of(device) < setting("narrow") ? 8 : 16);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t device, unsigned* maxLinkGen) {
  return give(maxLinkGen, is("gen3", device) ? 3 : 5);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned* maxLinkWidth) {
  return give(maxLinkWidth, 16);
}
nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t* current, nvmlEnableState_t* pending) {
  return give(current, 1);
}
nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device, nvmlEnableState_t* isPending) {
  return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetRetiredPages(nvmlDevice_t device, nvmlPageRetirementCause_t cause, unsigned* pageCount,
                                       unsigned long long* addresses) {
  return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t device, unsigned* value) {
  static int readings = 0;
  return give(value, setting("standing_replays", 5000) + (is("replays", device) ? 200 * readings++ : 0));
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
  static unsigned readings = 0;
  if (gpu_of(device) < setting("without_utilization")) return NVML_ERROR_NOT_SUPPORTED;
  *utilization = {0, is("cooling_down", device) && readings < 6 ? 90 - 10 * readings++ : 0};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->used = 0;
  return give(&memory->total, 85520809984);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t counterType, unsigned long long* eccCounts) {
  if (is("hidden_ecc", device)) return NVML_ERROR_NOT_SUPPORTED;
  if (errorType == NVML_MEMORY_ERROR_TYPE_CORRECTED)
    return give(eccCounts, setting(counterType == NVML_VOLATILE_ECC ? "single_bit" : "single_bit_ever", 0));
  return give(eccCounts, is("double_bit", device) ? 3000000000 : 0);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrRows, unsigned* uncRows, unsigned* isPending,
                                       unsigned* failureOccurred) {
  *corrRows = *uncRows = *isPending = 0;
  return give(failureOccurred, is("remap_failed", device));
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount, nvmlFieldValue_t* values) {
  for (nvmlFieldValue_t* field = values; field != values + valuesCount; ++field) {
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    field->value.ullVal = ~0ULL;  // only the declared type's bytes mean anything
    const long value = other_field(device, field->fieldId, field->scopeId);
    field->nvmlReturn = value >= 0 ? give(&field->value.uiVal, value) : NVML_ERROR_NOT_SUPPORTED;
    if (value >> 32 <= 0) continue;
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
    field->value.ullVal = value;
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t device1, nvmlDevice_t device2, nvmlGpuP2PCapsIndex_t p2pIndex,
                                    nvmlGpuP2PStatus_t* p2pStatus) {
  const bool linked = setting("nvlink") > 0 && !is("links_down", device1) && !is("links_down", device2);
  return give(p2pStatus, linked ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED);
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  *set = reinterpret_cast<nvmlEventSet_t>(new EventSet);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  delete reinterpret_cast<EventSet*>(set);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long eventTypes, nvmlEventSet_t set) {
  reinterpret_cast<EventSet*>(set)->gpu = gpu_of(device);
  return setting("events") == 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t* data, unsigned timeoutms) {
  auto* events = reinterpret_cast<EventSet*>(set);
  if (events == nullptr || events->gpu != setting("xid_on") || events->delivered >= setting("xids", 1))
    return NVML_ERROR_TIMEOUT;
  ++events->delivered;
  return give(&data->eventData, setting("xid"));
}

// NOLINTEND(misc-unused-parameters)
