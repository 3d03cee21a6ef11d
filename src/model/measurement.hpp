#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/message.hpp"

namespace assay {

using Labels = std::map<std::string, std::string>;

/// "direction=h2d, engine=ce"
std::string format_labels(const Labels& labels);

/// A number, or the reason why there is none.
struct Reading {
  std::optional<double> value;
  Message absent;
  bool applicable = true;  ///< false where the hardware has no such thing, so that no evidence is lacking

  /// A number that is not finite becomes an absence.
  static Reading of(double number);
  static Reading missing(Message reason) { return {std::nullopt, std::move(reason), true}; }
  static Reading not_applicable(Message reason) { return {std::nullopt, std::move(reason), false}; }
};

/// How much a counter has risen. One that was reset has grown by at least what it shows now.
Reading growth(const Reading& before, const Reading& after);

struct Measurement {
  std::string metric;
  std::string subject;
  std::string unit;
  Labels labels;
  Reading reading;
  std::vector<double> samples;        ///< every sample, where the value sums up several
  std::vector<double> times;          ///< when each sample was taken, in seconds; may be empty
  Message detail;                     ///< evidence in words: addresses, Xid meanings
  Message advice;                     ///< a next action more exact than any rule could give
  std::optional<double> worse_value;  ///< of a speed that was measured twice; the reading is the better one
  int source = 0;                     ///< in a joined report, its source's number from 1
  std::optional<double> total;        ///< of a count during the run, what its counter read at the end
};

inline constexpr std::string_view node_subject = "node";

}  // namespace assay
