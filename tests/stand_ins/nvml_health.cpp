// The stand-in's calls that only newer drivers have.

#include <cstdio>

#include "nvml_answers.hpp"

using namespace stand_in;

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t device, nvmlEccSramErrorStatus_t* status) {
  if (status->version != nvmlEccSramErrorStatus_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  if (setting("root") == 0) return NVML_ERROR_NO_PERMISSION;
  status->volatileUncParity = setting("sram_errors", 0);
  status->aggregateUncSecDed = setting("sram_errors_ever", 0);
  return give(&status->bThresholdExceeded, is("sram_threshold", device));
}

nvmlReturn_t nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                             nvmlEccCounterType_t counterType, nvmlMemoryLocation_t locationType,
                                             unsigned long long* count) {
  return give(count, setting(counterType == NVML_VOLATILE_ECC ? "sram_errors" : "sram_errors_ever", 0));
}

nvmlReturn_t nvmlDeviceGetRepairStatus(nvmlDevice_t device, nvmlRepairStatus_t* repairStatus) {
  if (repairStatus->version != nvmlRepairStatus_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  repairStatus->bChannelRepairPending = is("channel_repair", device) ? 1 : 0;
  return give(&repairStatus->bTpcRepairPending, is("tpc_repair", device));
}

extern "C" nvmlReturn_t nvmlDeviceGetUnrepairableMemoryFlag_v1(nvmlDevice_t device, unsigned* flag) {
  return give(flag, is("unrepairable", device));
}

nvmlReturn_t nvmlDeviceGetRowRemapperHistogram(nvmlDevice_t device, nvmlRowRemapperHistogramValues_t* values) {
  *values = {.max = 2559, .high = 1};
  return give(&values->none, is("no_spares", device));
}

nvmlReturn_t nvmlDeviceValidateInforom(nvmlDevice_t device) {
  return is("bad_inforom", device) ? NVML_ERROR_CORRUPTED_INFOROM : NVML_SUCCESS;
}

/// "fabric=N" is the newest version of the structure that the driver knows.
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* gpuFabricInfo) {
  const long version = gpuFabricInfo->version >> 24;
  if (setting("fabric") < 0) return NVML_ERROR_NOT_SUPPORTED;
  if (version > setting("fabric")) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  give(&gpuFabricInfo->state, setting("fabric_state", NVML_GPU_FABRIC_STATE_COMPLETED));
  give(&gpuFabricInfo->cliqueId, is("other_clique", device) ? 7 : 2);
  gpuFabricInfo->clusterUuid[15] = is("other_cluster", device) ? 9 : 1;
  if (version == 3) give(&gpuFabricInfo->healthSummary, setting("fabric_summary", 1));
  return give(&gpuFabricInfo->healthMask, setting("fabric_mask", 0x1aa));
}

nvmlReturn_t nvmlDeviceGetC2cModeInfoV(nvmlDevice_t device, nvmlC2cModeInfo_v1_t* c2cModeInfo) {
  return give(&c2cModeInfo->isC2cEnabled, setting("c2c") >= 0);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  *minor = 0;
  return setting("nvlink") == 5 ? give(major, 10) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t* isActive) {
  return setting("nvlink") == 3 ? give(isActive, link < setting("links_up", 64)) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t device, unsigned link, nvmlNvLinkErrorCounter_t counter,
                                             unsigned long long* counterValue) {
  static long errors = 0;
  if (setting("nvlink") != 3) return NVML_ERROR_NOT_SUPPORTED;
  return give(counterValue, link == 11 && counter == setting("growing_counter") ? 3 * errors++ : 0);
}

/// "far_end=2" wires the links to switches, and "far_end=0" to the neighbouring GPU.
nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t device, unsigned link,
                                                 nvmlIntNvLinkDeviceType_t* pNvLinkDeviceType) {
  return setting("far_end") < 0 ? NVML_ERROR_NOT_SUPPORTED : give(pNvLinkDeviceType, setting("far_end"));
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link, nvmlPciInfo_t* pci) {
  std::snprintf(pci->busId, sizeof pci->busId, "00000018:%02X:00.0", 0xa0 + (gpu_of(device) ^ 1));
  return NVML_SUCCESS;
}

// NOLINTEND(misc-unused-parameters)
