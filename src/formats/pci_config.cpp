#include "formats/pci_config.hpp"

#include <cstdint>
#include <cstring>

namespace assay {

/// Walks the extended capabilities to ACS's control register.
bool redirects_peer_traffic(std::string_view config) {
  constexpr std::uint32_t acs_capability = 0x000d, request_and_completion_redirect = 0x000c;
  const auto word = [&](std::size_t offset) {
    std::uint32_t value = 0;
    if (offset + sizeof value <= config.size()) std::memcpy(&value, config.data() + offset, sizeof value);
    return value;
  };
  for (std::size_t offset = 0x100, steps = 0; offset >= 0x100 && steps < 1024; offset = word(offset) >> 20, ++steps) {
    if ((word(offset) & 0xffff) == acs_capability)
      return (word(offset + 4) >> 16 & request_and_completion_redirect) != 0;
  }
  return false;
}

}  // namespace assay
