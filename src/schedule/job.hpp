#pragma once

#include <map>

#include "os/worker.hpp"
#include "schedule/suite.hpp"

namespace assay::schedule {

/// Variables to set, or without a value to remove.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Ending {
  enum class Kind { Exited, Signalled, TimedOut, Stopped, NotStarted, Abandoned };

  Kind kind = Kind::Abandoned;
  int code = 0;  ///< the exit status, the signal or errno
  double seconds = 0;
  int pass_match = -1, fail_match = -1, skip_match = -1;  ///< which of the test's expressions its output matches
  int leftovers = 0;                                      ///< processes that outlived it and were ended
  int log_error = 0;                                      ///< errno, where the log is not whole
  bool lingers = false;                                   ///< a fixture's processes run on until the job is stopped
  bool stuck = false;                                     ///< some of its processes do not die
};

/// A command at work under a keeper: a process of ours that adopts its orphans, and so knows all of its descendants
/// and nobody else's. The keeper writes the log, watches the time, and ends them all, also when assay is killed.
class Job {
 public:
  /// Without a `log`, the command keeps our streams and process group, and so the terminal. A `timeout` of 0 is none.
  Job(const Test& test, const Environment& changes, const std::string& log, double timeout);

  /// Stops it and waits until its processes are gone.
  ~Job();

  /// Comes once, after its processes are gone. It does not wait.
  std::optional<Ending> take_ending();

  /// SIGTERM to every process, and a little later SIGKILL.
  void stop() { signal(0); }

  /// To the command alone.
  void signal(int number) { keeper_.channel().send(std::to_string(number)); }

  /// Whether the keeper has left, so that dropping the job takes no time.
  bool gone();

  /// The ancestor of all its processes; 0 until take_ending has heard from it.
  pid_t keeper_id() const { return keeper_id_; }

  Channel& channel() { return keeper_.channel(); }

 private:
  Job(const Test& test, const Environment& changes, const std::string& log, double timeout, const Descriptor& output);

  Worker keeper_;
  pid_t keeper_id_ = 0;
  bool ended_ = false;
};

}  // namespace assay::schedule
