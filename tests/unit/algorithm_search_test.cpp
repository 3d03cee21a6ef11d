#include "checks/device/algorithm_search.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace assay {
namespace {

/// RecoveringChip's products take `slowdown` times as long until `recovered`.
struct RecoveringChip final : Clock {
  std::vector<double> microseconds;
  double slowdown = 1, recovered = 0, time = 0;
  int trials = 0;

  double now() const override { return time; }
  void sleep(double seconds) override { time += seconds; }

  TimedAlgorithm search(double budget) {
    const auto trial = [this](int algorithm) {
      const double took = microseconds.at(algorithm) * 1e-6 * (time < recovered ? slowdown : 1);
      sleep(took + 2e-4);
      ++trials;
      return took;
    };
    return quickest_algorithm(static_cast<int>(microseconds.size()), trial, *this, budget);
  }
};

TEST(AlgorithmSearch, FindsTheQuickestWheneverTheClockRecovers) {
  for (const double slowdown : {1.05, 1.12, 1.2, 1.3}) {
    for (int half_milliseconds = 0; half_milliseconds < 120; ++half_milliseconds) {
      RecoveringChip chip;
      chip.microseconds = {735, 757, 732, 778, 753, 847, 753, 822};  // INT8 at 8192^3 on an H200
      chip.slowdown = slowdown;
      chip.recovered = 5e-4 * half_milliseconds;
      EXPECT_LE(chip.microseconds[chip.search(0.035).algorithm], 735) << slowdown << " until " << chip.recovered;
    }
  }
}

TEST(AlgorithmSearch, SlowProductsKeepToTheBudget) {
  RecoveringChip chip;
  chip.microseconds = {20000, 19000, 18000, 17000};
  EXPECT_EQ(chip.search(0.035).algorithm, 1);
  EXPECT_EQ(chip.trials, 2);
}

TEST(AlgorithmSearch, NoBudgetTakesTheLibrarysFirst) {
  RecoveringChip chip;
  chip.microseconds = {800, 700};
  EXPECT_EQ(chip.search(0).algorithm, 0);
  EXPECT_EQ(chip.trials, 1);
}

}  // namespace
}  // namespace assay
