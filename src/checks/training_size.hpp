#pragma once

#include "checks/context.hpp"

namespace assay {

struct TrainingSize {
  std::string model;
  TrainingSpec spec;
};

/// The knobs `model`, `batch` and `seed`.
std::vector<Knob> training_size_knobs();

/// What the settings name; where they say auto, the largest that fits the `free_bytes` that `subject` has for a rank.
/// Throws Failure (Unavailable) where none does.
TrainingSize choose_training_size(const Context& context, std::uint64_t free_bytes, const std::string& subject);

}  // namespace assay
