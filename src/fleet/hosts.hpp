#pragma once

#include <string>
#include <vector>

namespace assay::fleet {

struct Host {
  std::string name;
  std::string address;  ///< where other nodes reach it; "" leaves that to the launcher
};

/// From lists such as "gpu[01-64]", and from a file with one on each line, if it is named. Throws InputError, also
/// for a node that is named twice.
std::vector<Host> read_hosts(const std::vector<std::string>& lists, const std::string& file);

/// From one line of such a file.
std::vector<Host> parse_host_line(const std::string& line);

}  // namespace assay::fleet
