#pragma once

#include <string>

namespace assay {

class Clock {
 public:
  virtual ~Clock() = default;
  virtual double now() const = 0;  ///< seconds; never steps back
  virtual void sleep(double seconds) = 0;
};

/// The monotonic clock, which all processes share.
Clock& real_clock();

/// Seconds since 1970. It may step.
double unix_time();

/// "2026-01-31T12:00:00Z"
std::string utc_timestamp(double time = unix_time());

}  // namespace assay
