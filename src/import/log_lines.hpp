#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace assay {

struct LogLine {
  std::string_view text;    ///< as the tool printed it
  std::string_view source;  ///< the host or task that pdsh, srun or mpirun marked it with, if any
};

/// Reads a log in flat memory, and gives each line decoded, trimmed, and without colour codes or the marks of mpirun,
/// srun, pdsh and time-stamping loggers. Throws InputError.
void for_each_log_line(const std::string& path, const std::function<void(const LogLine&)>& take);

}  // namespace assay
