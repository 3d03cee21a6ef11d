// Compiling this compares assay's declarations with Huawei's, whose headers the project does not hold:
//   c++ -std=c++20 -fsyntax-only -Isrc -I ACL_FOLDER -I DCMI_FOLDER tests/stand_ins/ascend_headers.cpp

#if __has_include(<acl/acl.h>)

#include <acl/acl.h>
#include <acl/error_codes/rt_error_codes.h>
#include <dcmi_interface_api.h>

#include <cstddef>
#include <type_traits>

#define ASSAY_C_LINKAGE extern "C++"  // two C functions of one name would be one function
#include "vendors/ascend/acl_api.hpp"
#include "vendors/ascend/dcmi_api.hpp"

using namespace assay::ascend;

/// Structures are compared field by field below; an enumeration is passed as an int.
template <class Ours, class Theirs>
constexpr bool passes_alike = std::is_same_v<Ours, Theirs> ||
                              (std::is_enum_v<Theirs> && sizeof(Ours) == sizeof(Theirs)) ||
                              (std::is_class_v<std::remove_pointer_t<Ours>> &&
                               std::is_class_v<std::remove_pointer_t<Theirs>> && std::is_pointer_v<Theirs>);

template <class Result, class... Ours, class... Theirs>
constexpr bool alike(Result (*)(Ours...), Result (*)(Theirs...)) {
  return (passes_alike<Ours, Theirs> && ...);
}

#define CALL(space, name) static_assert(alike(&space::name, &::name))
#define FIELD(ours, field, theirs, their_field)                                 \
  static_assert(offsetof(dcmi::ours, field) == offsetof(theirs, their_field) && \
                sizeof(dcmi::ours::field) == sizeof(theirs::their_field) && sizeof(dcmi::ours) >= sizeof(theirs))

CALL(acl, aclInit);
CALL(acl, aclFinalize);
CALL(acl, aclGetRecentErrMsg);
CALL(acl, aclrtGetVersion);
CALL(acl, aclrtGetDeviceCount);
CALL(acl, aclrtSetDevice);
CALL(acl, aclrtResetDevice);
CALL(acl, aclrtDeviceCanAccessPeer);
CALL(acl, aclrtDeviceEnablePeerAccess);
CALL(acl, aclrtDeviceDisablePeerAccess);
CALL(acl, aclrtMalloc);
CALL(acl, aclrtFree);
CALL(acl, aclrtMallocHost);
CALL(acl, aclrtFreeHost);
CALL(acl, aclrtMemcpyAsync);
CALL(acl, aclrtCreateStream);
CALL(acl, aclrtDestroyStream);
CALL(acl, aclrtSynchronizeStreamWithTimeout);
CALL(acl, aclrtCreateEventWithFlag);
CALL(acl, aclrtDestroyEvent);
CALL(acl, aclrtRecordEvent);
CALL(acl, aclrtEventElapsedTime);
CALL(dcmi, dcmi_init);
CALL(dcmi, dcmi_get_driver_version);
CALL(dcmi, dcmi_get_card_list);
CALL(dcmi, dcmi_get_device_id_in_card);
CALL(dcmi, dcmi_get_device_logic_id);
CALL(dcmi, dcmi_get_device_chip_info);
CALL(dcmi, dcmi_get_device_pcie_info_v2);
CALL(dcmi, dcmi_get_device_die_v2);
CALL(dcmi, dcmi_get_device_elabel_info);
CALL(dcmi, dcmi_get_device_temperature);
CALL(dcmi, dcmi_get_device_power_info);
CALL(dcmi, dcmi_get_device_frequency);
CALL(dcmi, dcmi_get_device_hbm_info);
CALL(dcmi, dcmi_get_device_utilization_rate);
CALL(dcmi, dcmi_get_device_health);
CALL(dcmi, dcmi_get_device_errorcode_v2);
CALL(dcmi, dcmi_get_device_errorcode_string);
CALL(dcmi, dcmi_get_device_ecc_info);
CALL(dcmi, dcmi_get_device_resource_info);
CALL(dcmi, dcmi_get_topo_info_by_device_id);

FIELD(ChipInfo, type, dcmi_chip_info, chip_type);
FIELD(ChipInfo, name, dcmi_chip_info, chip_name);
FIELD(ChipInfo, version, dcmi_chip_info, chip_ver);
FIELD(PcieInfo, domain, dcmi_pcie_info_all, domain);
FIELD(PcieInfo, bus, dcmi_pcie_info_all, bdf_busid);
FIELD(PcieInfo, slot, dcmi_pcie_info_all, bdf_deviceid);
FIELD(PcieInfo, function, dcmi_pcie_info_all, bdf_funcid);
FIELD(DieId, words, dcmi_die_id, soc_die);
FIELD(Label, product, dcmi_elabel_info, product_name);
FIELD(Label, serial, dcmi_elabel_info, serial_number);
FIELD(HbmInfo, megabytes, dcmi_hbm_info, memory_size);
FIELD(HbmInfo, mhz, dcmi_hbm_info, freq);
FIELD(HbmInfo, used_megabytes, dcmi_hbm_info, memory_usage);
FIELD(HbmInfo, temperature, dcmi_hbm_info, temp);
FIELD(HbmInfo, bandwidth_percent, dcmi_hbm_info, bandwith_util_rate);
FIELD(EccInfo, enabled, dcmi_ecc_info, enable_flag);
FIELD(EccInfo, single, dcmi_ecc_info, single_bit_error_cnt);
FIELD(EccInfo, doubled, dcmi_ecc_info, double_bit_error_cnt);
FIELD(EccInfo, single_ever, dcmi_ecc_info, total_single_bit_error_cnt);
FIELD(EccInfo, doubled_ever, dcmi_ecc_info, total_double_bit_error_cnt);
FIELD(EccInfo, doubled_isolated_pages, dcmi_ecc_info, double_bit_isolated_pages_cnt);
FIELD(ProcessInfo, pid, dcmi_proc_mem_info, proc_id);
FIELD(ProcessInfo, bytes, dcmi_proc_mem_info, proc_mem_usage);
static_assert(sizeof(dcmi::ProcessInfo) == sizeof(dcmi_proc_mem_info));

static_assert(acl::host_to_device == ACL_MEMCPY_HOST_TO_DEVICE);
static_assert(acl::device_to_host == ACL_MEMCPY_DEVICE_TO_HOST);
static_assert(acl::device_to_device == ACL_MEMCPY_DEVICE_TO_DEVICE);
static_assert(acl::huge_first == ACL_MEM_MALLOC_HUGE_FIRST);
static_assert(acl::huge_first_for_peers == ACL_MEM_MALLOC_HUGE_FIRST_P2P);
static_assert(acl::high_bandwidth == ACL_MEM_TYPE_HIGH_BAND_WIDTH);
static_assert(acl::time_line == ACL_EVENT_TIME_LINE);
static_assert(acl::bad_alloc == ACL_ERROR_BAD_ALLOC);
static_assert(acl::no_memory == ACL_ERROR_RT_MEMORY_ALLOCATION);
static_assert(acl::lost_heartbeat == ACL_ERROR_RT_LOST_HEARTBEAT);
static_assert(acl::timed_out == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
static_assert(acl::memory_error == ACL_ERROR_RT_DEVICE_MEM_ERROR);
static_assert(acl::link_error == ACL_ERROR_RT_LINK_ERROR);
static_assert(acl::copy_failed == ACL_ERROR_RT_SYS_DMA);
static_assert(acl::peer_error == ACL_ERROR_RT_SUSPECT_REMOTE_ERROR);
static_assert(dcmi::bad_argument == DCMI_ERR_CODE_INVALID_PARAMETER);
static_assert(dcmi::occupied == DCMI_ERR_CODE_RESOURCE_OCCUPIED);
static_assert(dcmi::most_cards == MAX_CARD_NUM);
static_assert(dcmi::hbm == DCMI_DEVICE_TYPE_HBM);
static_assert(dcmi::die_v == VDIE);
static_assert(dcmi::clock_of_cores == DCMI_FREQ_AICORE_CURRENT_);
static_assert(dcmi::top_clock_of_cores == DCMI_FREQ_AICORE_MAX);
static_assert(dcmi::use_of_cores == DCMI_UTILIZATION_RATE_AICORE);
static_assert(dcmi::by_system == DCMI_TOPO_TYPE_SYS);
static_assert(dcmi::by_hccs == DCMI_TOPO_TYPE_HCCS);
static_assert(dcmi::by_switch == DCMI_TOPO_TYPE_PIX);
static_assert(dcmi::by_hccs_switch == DCMI_TOPO_TYPE_HCCS_SW);
static_assert(dcmi::no_permission == DCMI_ERR_CODE_OPER_NOT_PERMITTED);
static_assert(dcmi::timed_out == DCMI_ERR_CODE_TIME_OUT);
static_assert(dcmi::no_device == DCMI_ERR_CODE_DEVICE_NOT_EXIST);
static_assert(dcmi::not_ready == DCMI_ERR_CODE_NOT_REDAY);
static_assert(dcmi::not_in_container == DCMI_ERR_CODE_NOT_SUPPORT_IN_CONTAINER);
static_assert(dcmi::unsupported == DCMI_ERR_CODE_NOT_SUPPORT);

#endif
