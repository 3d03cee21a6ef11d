#pragma once

#include <string>

#include "core/report.hpp"

namespace assay {

/// Matrices of a metric on pairs, shaded by how far a cell lies from the best. `most` bounds how many are drawn.
std::string heat_maps(const Report& report, std::string_view metric, std::size_t most, bool colour);

/// A histogram of each series of the jitter check.
std::string jitter_histograms(const Report& report);

/// The training's loss as bars, at up to a dozen of its steps; "" where it did not run.
std::string loss_curve(const Report& report);

/// One row for each copy of the jitter check; "" where it did not run.
std::string jitter_csv(const Report& report);

}  // namespace assay
