#pragma once

#include <deque>

#include "monitor/state.hpp"
#include "monitor/top/line.hpp"

namespace assay::top {

/// Green, yellow or red, by how full something is.
Tone tone_of(Figure percent);

/// A bar of that many columns, followed by a space.
void add_bar(Line& line, Figure percent, int columns, bool ascii);

/// Each device's recent past.
class History {
 public:
  void record(const monitor::Snapshot& snapshot);

  /// A title line and `height` lines of graphs side by side, of one device or, with -1, the mean of all.
  Page draw(int device, const std::string& name, int height, const Display& display) const;

 private:
  using Point = std::array<Figure, 4>;  ///< utilisation, memory, power, tensor activity; in percent

  Figure mean(std::size_t age, int device, std::size_t series) const;

  std::deque<std::vector<Point>> moments_;  ///< the newest first
};

}  // namespace assay::top
