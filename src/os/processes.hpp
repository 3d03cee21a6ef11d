#pragma once

#include <optional>
#include <string>
#include <vector>

namespace assay {

/// What /proc/PID/stat says.
struct ProcessStatus {
  int parent = 0;
  std::string name;
  char state = '?';
  double start_ticks = 0;  ///< since boot; with the pid, it tells one process from a later one of the same number
  double cpu_seconds = 0, resident_bytes = 0;
};

/// What stays the same while a process lives.
struct ProcessIdentity {
  struct Ancestor {
    int pid = 0;
    std::string name;
  };

  std::string user, command, container, job;
  double started = 0;               ///< Unix time
  std::vector<Ancestor> ancestors;  ///< the parent first, and without process 1
};

/// The processes under `root`/proc.
class ProcessTable {
 public:
  explicit ProcessTable(std::string root);

  /// Whether these are the host's own numbers, which drivers report, and not a container's.
  bool has_host_pids() const { return host_pids_; }

  std::optional<ProcessStatus> status(int pid) const;
  bool has_open(int pid, const std::string& path_prefix) const;

  /// Its start and its ancestors.
  ProcessIdentity lineage(const ProcessStatus& status) const;

  /// Adds the rest. It blocks for as long as the process's memory is locked, or the users' directory does not answer.
  ProcessIdentity describe(int pid, ProcessIdentity identity) const;

 private:
  std::string folder(int pid) const;

  std::string root_;
  bool host_pids_ = true;
};

/// Signals the process only if it is still the one that started then. Returns "" or why not.
std::string signal_process(int pid, double start_ticks, int signal);

}  // namespace assay
