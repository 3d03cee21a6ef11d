// The list of processes: "pid=N" is one on GPU 0, and "processes=N" are 100, 200 and so on, each with that many MiB.
// DRIVER 470 has only the second version of the call. DRIVER 535 writes records larger than its header says.

#include <vector>

#include "nvml_answers.hpp"

#ifndef DRIVER
#define DRIVER 580
#endif

using namespace stand_in;

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

#if DRIVER == 470
#define nvmlDeviceGetComputeRunningProcesses_v3 nvmlDeviceGetComputeRunningProcesses_v2
#endif

extern "C" nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* infoCount,
                                                                nvmlProcessInfo_t* infos) {
  std::vector<unsigned> pids;
  const long count = is("busy", device) ? 2 : gpu_of(device) == 0 ? setting("processes") : 0;
  for (unsigned i = 1; i <= count; ++i) pids.push_back(100 * i);
  if (setting("pid") > 0 && gpu_of(device) == 0) pids.push_back(static_cast<unsigned>(setting("pid")));
  const unsigned room = *infoCount;
  *infoCount = static_cast<unsigned>(pids.size());
  if (room < pids.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  auto* next = reinterpret_cast<char*>(infos);
  for (const unsigned pid : pids) {
    const nvmlProcessInfo_t record{pid, (pid % 100'000ULL) << 20, is("mig", device) ? 1 : ~0U, ~0U};
    std::memcpy(next, &record, sizeof record);
    next += DRIVER == 535 ? 32 : sizeof record;
  }
  return NVML_SUCCESS;
}

#if DRIVER != 470
nvmlReturn_t nvmlDeviceGetConfComputeMemSizeInfo(nvmlDevice_t device, nvmlConfComputeMemSizeInfo_t* memInfo) {
  return NVML_ERROR_NOT_SUPPORTED;
}
#endif

#if DRIVER == 580
nvmlReturn_t nvmlDeviceGetRunningProcessDetailList(nvmlDevice_t device, nvmlProcessDetailList_t* plist) {
  return NVML_ERROR_NOT_SUPPORTED;
}
#endif

// NOLINTEND(misc-unused-parameters)
