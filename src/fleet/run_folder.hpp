#pragma once

#include <map>

#include "fleet/hosts.hpp"

namespace assay::fleet {

/// What a run set out to do, so that it can be resumed, and merged again.
struct RunRecord {
  static constexpr int version = 1;

  std::vector<Host> hosts;
  std::vector<std::string> between;
  std::map<std::string, std::vector<std::string>> flags;

  /// The level and the checks' settings by their flags' names, wherever they came from. Older records have none.
  std::map<std::string, std::vector<std::string>> settings;
};

/// Where a run keeps its evidence:
///   run.yaml                    its record
///   private.yaml                the values of --env, which may be secrets
///   fleet.json                  its result
///   nodes/NODE.json             each node's report
///   between/N-CHECK/NODE.json   each side of each test between nodes
///   earlier/N/...               what each resume has replaced
class RunFolder {
 public:
  explicit RunFolder(std::string path) : path_(std::move(path)) {}

  struct SavedTrial {
    std::string check, folder;
    std::vector<std::string> files;
  };

  const std::string& path() const { return path_; }
  bool exists() const;
  RunRecord read_record() const;  ///< throws InputError
  void write_record(const RunRecord& record) const;

  /// NAME=VALUE, in a file that only its owner can read. None where there is no such file. These throw InputError.
  std::vector<std::string> read_environment() const;
  void write_environment(const std::vector<std::string>& settings) const;

  std::string result() const { return path_ + "/fleet.json"; }
  std::string node_file(const std::string& name) const { return path_ + "/nodes/" + name; }
  std::vector<std::string> node_reports() const;
  std::vector<std::string> earlier_results() const;

  /// Each node's report and each side of each trial, with those that a resume has replaced.
  std::vector<std::string> all_reports() const;

  std::vector<SavedTrial> trials() const;

  /// Saves each node's text, so that readers see all or none. Returns the trial's folder.
  std::string save_trial(const std::string& check, const std::map<std::string, std::string>& files);

  /// Moves these files and folders of the run into a new folder under earlier/.
  void set_aside(const std::vector<std::string>& paths) const;

 private:
  std::string path_;
  long last_trial_ = -1;
};

std::vector<std::string> json_files_in(const std::string& folder);

/// A YAML scalar that reads back as this very text.
std::string yaml_quote(std::string_view text);

}  // namespace assay::fleet
