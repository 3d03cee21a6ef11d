#pragma once

#include <cstdio>

#include "scenario.hpp"

namespace stand_in {

inline int npus() { return static_cast<int>(setting("npus", 2)); }

/// The reverse of the cards' order; and so also the way back.
inline int logical_id_of(int npu) { return npus() - 1 - npu; }

/// Ends the program where it breaks a rule of the real library.
inline void require(bool kept, const char* rule) {
  if (kept) return;
  std::fprintf(stderr, "stand-in: %s\n", rule);
  std::abort();
}

}  // namespace stand_in
