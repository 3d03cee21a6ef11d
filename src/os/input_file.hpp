#pragma once

#include <cstdint>
#include <string>

#include "os/descriptor.hpp"

namespace assay {

/// A file, pipe or terminal that the user named. Everything throws InputError with its name: for a device, a
/// compressed file, and past `max_bytes`.
class InputFile {
 public:
  InputFile(std::string path, std::uint64_t max_bytes);

  /// Only the last block can be of odd length. Empty at the end.
  std::string read_block();

 private:
  [[noreturn]] void refuse(const std::string& why) const;
  void require_within_limit(std::uint64_t bytes) const;

  std::string path_;
  std::uint64_t max_bytes_, bytes_read_ = 0;
  Descriptor file_;
  bool ended_ = false;
};

}  // namespace assay
