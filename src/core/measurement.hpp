#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

using Labels = std::map<std::string, std::string>;

/// "direction=h2d, engine=ce"
std::string format_labels(const Labels& labels);

/// A number, or the reason why there is none.
struct Reading {
  std::optional<double> value;
  std::string absent;
  bool applicable = true;  ///< false where the hardware has no such thing, so that no evidence is lacking

  /// A number that is not finite becomes an absence.
  static Reading of(double number);
  static Reading missing(std::string reason) { return {std::nullopt, std::move(reason), true}; }
  static Reading not_applicable(std::string reason) { return {std::nullopt, std::move(reason), false}; }
};

/// How much a counter has risen. One that was reset has grown by at least what it shows now.
Reading growth(const Reading& before, const Reading& after);

struct Measurement {
  std::string metric;
  std::string subject;
  std::string unit;
  Labels labels;
  Reading reading;
  std::vector<double> samples;  ///< every sample, where the value sums up several
  std::vector<double> times;    ///< when each sample was taken, in seconds; may be empty
  std::string detail;           ///< evidence in words: addresses, Xid meanings
  std::string advice;           ///< a next action more exact than any rule could give
};

inline constexpr std::string_view node_subject = "node";

/// In reports and profiles, `assay soak` counts as a check of this name.
inline constexpr std::string_view soak_check = "soak";

/// What a metric is measured on.
enum class Per {
  Node,
  Device,
  Pair,  ///< "gpu0->gpu1"
  Part,  ///< whatever the check finds, such as ports
};

/// What a check declares about a metric that it yields.
struct Metric {
  std::string name;
  std::string unit;
  std::string title;
  std::vector<std::string> labels;
  Per per = Per::Device;
};

/// Every metric, with the check that yields it.
struct Catalog {
  struct Entry {
    Metric metric;
    std::string check;
  };
  std::vector<Entry> entries;
  std::map<std::string, std::vector<std::string>> label_values;  ///< for the labels that have a fixed set

  /// In any letter case. Throws InputError with a suggestion.
  const Entry& find(std::string_view metric) const;
};

}  // namespace assay
