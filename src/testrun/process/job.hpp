#pragma once

#include <map>

#include "testrun/input/test_list.hpp"

namespace assay::testrun {

/// Environment holds variables to set. One without a value is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

/// Job is one start of a command.
struct Job {
  Test test;
  Environment changes;
  std::string log;     ///< without one, the command keeps our streams and process group, and so the terminal
  double timeout = 0;  ///< 0 is none
  Words leases;        ///< their files; they last while any of its processes runs
  bool is_rerun = false;
};

struct Ending {
  enum class Kind { Exited, Signalled, TimedOut, Stopped, NotStarted, Abandoned };

  Kind kind = Kind::Abandoned;
  int code = 0;  ///< the exit status, the signal or errno
  double seconds = 0;
  int pass_match = -1, fail_match = -1, skip_match = -1;  ///< which of the test's expressions its output matches
  int leftovers = 0;                                      ///< processes that outlived it and were ended
  int log_error = 0;                                      ///< errno, where the log is not whole
  bool lingers = false;                                   ///< a fixture's processes run on until they are stopped
  bool stuck = false;                                     ///< some of its processes do not die

  /// Whether its supervisor can take another job.
  bool frees_supervisor() const { return kind != Kind::Abandoned && !lingers && !stuck; }
};

}  // namespace assay::testrun
