#pragma once

#include "tools/defects/inject.hpp"

namespace assay::defects {

/// Trial is what became of one defect.
struct Trial {
  Defect defect;
  bool fired = false;   ///< it changed at least one result
  bool caught = false;  ///< its SM was found wrong
  bool named = false;   ///< and in its kind, and no other
  bool lane_named = false;
};

struct Campaign {
  std::vector<Trial> trials;
  int healthy_sms_blamed = 0;
};

// Both arm many defects at once, each on an SM of its own, and leave a third of the SMs healthy.

/// `try_on_screen` gives each defect this many passes of the screen in `image`.
Campaign try_on_screen(nvidia::Gpu& gpu, std::string_view image, const std::vector<Defect>& defects, int passes,
                       Word seed);

/// `try_on_gemm_loop` gives each defect as many products as a healthy GPU makes in this time. Such a loop names
/// nothing.
Campaign try_on_gemm_loop(nvidia::Gpu& gpu, const std::vector<Defect>& defects, double seconds);

}  // namespace assay::defects
