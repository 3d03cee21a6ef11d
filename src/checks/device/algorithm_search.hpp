#pragma once

#include <functional>

#include "os/clock.hpp"

namespace assay {

struct TimedAlgorithm {
  int algorithm;
  double seconds;
};

/// Tries a library's algorithms in rounds, and drops the clearly slower ones. `trial` times one product. Quick products
/// get two rounds at a steady clock however small the budget is, unless it is 0.
TimedAlgorithm quickest_algorithm(int algorithms, const std::function<double(int)>& trial, const Clock& clock,
                                  double budget_seconds);

}  // namespace assay
