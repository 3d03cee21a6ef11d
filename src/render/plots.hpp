#pragma once

#include <string>

#include "core/report.hpp"
#include "render/translator.hpp"

namespace assay {

struct PairMatrix {
  Labels labels;
  std::string unit;
  std::map<std::string, double> cells;  ///< by subject
};

/// A metric's figures on pairs. Pairs on different kinds of link share a matrix.
std::vector<PairMatrix> matrices_of(const Report& report, std::string_view metric);

/// Matrices of a metric on pairs, shaded by how far a cell lies from the best. `most` bounds how many are drawn.
std::string heat_maps(const Report& report, std::string_view metric, std::size_t most, bool colour,
                      const Translator& tr);

/// A histogram of each series of the jitter check.
std::string jitter_histograms(const Report& report, const Translator& tr);

/// The training's loss as bars, at up to a dozen of its steps; "" where it did not run.
std::string loss_curve(const Report& report, const Translator& tr);

/// One row for each copy of the jitter check; "" where it did not run.
std::string jitter_csv(const Report& report);

}  // namespace assay
