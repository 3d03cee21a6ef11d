// Gives each target its seeds, whole and cut short, without libFuzzer. A seed whose name starts with "refused" must
// be refused, and any other accepted.

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "os/files.hpp"
#include "target.hpp"

namespace assay::fuzz {
namespace {

bool replay(const Target& target, const std::string& folder, const std::string& name) {
  fmt::print(stderr, "{}/{}\n", folder, name);
  std::ostringstream bytes;
  bytes << std::ifstream(fmt::format("{}/{}", folder, name), std::ios::binary).rdbuf();
  const std::string seed = bytes.str();
  for (std::size_t length = 0; length < seed.size(); length += 1 + seed.size() / 40)
    accepts(target, seed.substr(0, length));
  const bool accepted = accepts(target, seed), right = accepted != name.starts_with("refused");
  if (!right) fmt::print(stderr, "  FAILED: it was {}\n", accepted ? "accepted" : "refused");
  return right;
}

bool replay_all(const std::string& seeds) {
  bool right = true;
  std::vector<std::string> names;
  for (const auto& [name, target] : all_targets()) {
    const std::string folder = fmt::format("{}/{}", seeds, name);
    for (const std::string& seed : list_folder(folder)) right = replay(target, folder, seed) && right;
    names.push_back(name);
  }
  require(names == list_folder(seeds));
  return right;
}

}  // namespace
}  // namespace assay::fuzz

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an exception is a finding
  return argc == 2 && assay::fuzz::replay_all(argv[1]) ? 0 : 1;
}
