#pragma once

#include <functional>
#include <string>

#include "os/descriptor.hpp"

namespace assay::suite {

/// One run's files, among those of other runs: ROOT/PART/NAME_STAMP.ENDING.
class LogFolder {
 public:
  /// Claims a time stamp that no other run has here. `tell` shows a line to the user. Throws InputError.
  LogFolder(std::string root, std::function<void(std::string_view)> tell);

  /// "" as the part is the root.
  std::string path(const std::string& part, const std::string& name, const std::string& ending) const;

  /// Where that fails, it says so and goes on, so that the rest of the run is kept.
  void save(const std::string& path, const std::function<std::string()>& content);

  /// Adds a line to the run's log.
  void note(std::string_view line) const;

  /// And shows it.
  void tell(std::string_view line) const;

  bool saved_all() const { return saved_all_; }

 private:
  std::string root_, stamp_;
  std::function<void(std::string_view)> tell_;
  Descriptor log_;
  bool saved_all_ = true;
};

}  // namespace assay::suite
