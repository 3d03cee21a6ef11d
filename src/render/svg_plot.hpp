#pragma once

#include <string>
#include <vector>

namespace assay {

struct Plot {
  enum class Kind {
    Curve,  ///< lines through many samples, broken where samples are missing
    Dots,   ///< a dot for each sample
    Sweep,  ///< lines through a few marked points, over a logarithmic x axis
  };
  struct Point {
    double x = 0, y = 0;
  };
  struct Series {
    std::string name;
    std::vector<Point> points;
    bool dashed = false;  ///< and in the colour of the series before it
  };

  Kind kind = Kind::Curve;
  std::string title, x_title, y_title;
  std::vector<Series> series;
  bool x_in_bytes = false;
};

/// An HTML figure with inline SVG and a legend; "" without points. Its size is bounded, and no outlier is lost:
/// a curve keeps the highest and lowest sample of each column of pixels, and a dot is left out only under another.
std::string to_figure(Plot plot);

}  // namespace assay
