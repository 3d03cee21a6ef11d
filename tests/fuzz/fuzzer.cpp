// libFuzzer's entry. ASSAY_FUZZ_TARGET names the target.

#include <cstdint>
#include <cstdio>

#include "os/files.hpp"
#include "target.hpp"

namespace assay::fuzz {
namespace {

Target chosen_target() {
  const Targets all = all_targets();
  const auto found = all.find(environment("ASSAY_FUZZ_TARGET").value_or(""));
  if (found != all.end()) return found->second;
  std::fputs("set ASSAY_FUZZ_TARGET to the name of a folder in tests/fuzz/seeds\n", stderr);
  std::_Exit(2);
}

}  // namespace
}  // namespace assay::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const assay::fuzz::Target target = assay::fuzz::chosen_target();
  assay::fuzz::accepts(target, {bytes, bytes + size});
  return 0;
}
