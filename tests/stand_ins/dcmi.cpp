// A stand-in for libdcmi.so. Card numbers, chips and logical ids all differ, so that mixing them up shows.

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "ascend_node.hpp"
#include "vendors/ascend/dcmi_api.hpp"

using namespace stand_in;

namespace assay::ascend::dcmi {
namespace {

/// Two chips a card, on the cards 3, 5 and so on.
int npu_at(int card, int chip) {
  const int npu = card - 3 + chip;
  require(card % 2 == 1 && (chip == 0 || chip == 1) && npu >= 0 && npu < npus(), "no such card and chip");
  return npu;
}

bool is(const char* name, int card, int chip) { return setting(name) == npu_at(card, chip); }

/// A card that is silent when DCMI starts is listed as -1, and no call knows its number.
bool unknown(int card) { return card == -1 || card == setting("silent_card"); }

template <class Value>
int give(int card, int chip, Value* out, const Value& value) {
  if (unknown(card)) return -8001;
  if (is("lost", card, chip)) return -8009;
  *out = value;
  return 0;
}

}  // namespace

int dcmi_init() {
  require(std::getenv("ASCEND_RT_VISIBLE_DEVICES") == nullptr, "DCMI does not support ASCEND_RT_VISIBLE_DEVICES");
  return -static_cast<int>(setting("init_error", 0));
}

int dcmi_get_driver_version(char* text, unsigned capacity) {
  return std::snprintf(text, capacity, "25.0.rc1") > 0 ? 0 : -1;
}

int dcmi_get_card_list(int* count, int* cards, int capacity) {
  *count = (npus() + 1) / 2;
  require(capacity >= *count, "too little room for the cards");
  for (int i = 0; i < *count; ++i) cards[i] = unknown(3 + 2 * i) ? -1 : 3 + 2 * i;
  std::sort(cards, cards + *count);
  return 0;
}

int dcmi_get_device_id_in_card(int card, int* chips, int* mcu, int* cpu) {
  if (unknown(card)) return -8001;
  *chips = std::min(2, npus() - npu_at(card, 0));
  *mcu = *chips;
  *cpu = -1;
  return 0;
}

int dcmi_get_device_logic_id(int* logical_id, int card, int chip) {
  return unknown(card) ? -8001 : give(card, chip, logical_id, logical_id_of(npu_at(card, chip)));
}

int dcmi_get_device_chip_info(int card, int chip, ChipInfo* info) {
  return give(card, chip, info, {{"Ascend"}, {"910B3"}, {"V1"}, 20});
}

int dcmi_get_device_pcie_info_v2(int card, int chip, PcieInfo* info) {
  return give(card, chip, info, {.domain = 0x18, .bus = 0xa0U + npu_at(card, chip)});
}

int dcmi_get_device_die_v2(int card, int chip, int kind, DieId* id) {
  return kind != die_v ? unsupported : give(card, chip, id, {{1, 2, 3, 4, 0xa0U + npu_at(card, chip)}});
}

int dcmi_get_device_elabel_info(int card, int chip, Label* label) {
  Label own{};
  std::snprintf(own.serial.data(), own.serial.size(), "1023%d", npu_at(card, chip));
  return give(card, chip, label, own);
}

int dcmi_get_device_temperature(int card, int chip, int* celsius) {
  return give(card, chip, celsius, is("marker", card, chip) ? 0x7eff : 41);
}
int dcmi_get_device_power_info(int card, int chip, int* deciwatts) { return give(card, chip, deciwatts, 935); }

int dcmi_get_device_frequency(int card, int chip, int which, unsigned* mhz) {
  return give(card, chip, mhz, which == clock_of_cores ? 800U : 1800U);
}

int dcmi_get_device_hbm_info(int card, int chip, HbmInfo* info) {
  return give(card, chip, info, {65536, 1600, 3400, 44, 0});
}

int dcmi_get_device_utilization_rate(int card, int chip, int which, unsigned* percent) {
  return which != use_of_cores ? unsupported : give(card, chip, percent, is("busy", card, chip) ? 87U : 0U);
}

int dcmi_get_device_health(int card, int chip, unsigned* level) {
  if (unknown(card)) return -8001;
  *level = is("lost", card, chip)       ? health_absent
           : is("alarm_on", card, chip) ? static_cast<unsigned>(setting("alarm"))
                                        : 0;
  return 0;
}

int dcmi_get_device_errorcode_v2(int card, int chip, int* count, unsigned* codes, unsigned capacity) {
  require(capacity > 0, "no room for error codes");
  codes[0] = 0x80e01801;
  return setting("codes_error") > 0 ? -static_cast<int>(setting("codes_error"))
                                    : give(card, chip, count, is("alarm_on", card, chip) ? 1 : 0);
}

int dcmi_get_device_errorcode_string(int /*card*/, int /*chip*/, unsigned /*code*/, unsigned char* text, int capacity) {
  require(capacity >= 48, "too little room for an error's text");
  std::snprintf(reinterpret_cast<char*>(text), capacity, "a made-up memory fault");
  return 0;
}

/// It writes the nine fields of the longer of Huawei's two declarations.
int dcmi_get_device_ecc_info(int card, int chip, int memory, EccInfo* info) {
  const std::array<unsigned, 9> fields{1, 2, is("double_bit", card, chip) ? 1U : 0U, 5};
  std::memcpy(static_cast<void*>(info), fields.data(), sizeof fields);
  return memory != hbm ? unsupported : is("lost", card, chip) ? -8009 : 0;
}

int dcmi_get_device_resource_info(int card, int chip, ProcessInfo* processes, int* count) {
  *count = is("busy", card, chip) ? most_processes : 0;
  for (int i = 0; i < *count; ++i) processes[i] = {100 + i, 1UL << 33};
  return 0;
}

int dcmi_get_topo_info_by_device_id(int card, int chip, int other_card, int other_chip, int* relation) {
  npu_at(other_card, other_chip);
  return give(card, chip, relation, setting("pcie") == 1 ? by_switch : by_hccs);
}

}  // namespace assay::ascend::dcmi
