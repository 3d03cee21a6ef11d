#pragma once

#include <limits>

#include "model/measurement.hpp"
#include "serving/answer.hpp"
#include "serving/plan.hpp"

namespace assay::serving {

/// Figures sums up one latency, in milliseconds.
struct Figures {
  double mean = 0, median = 0, deviation = 0;
  std::map<double, double> percentiles;
  std::vector<double> part_medians;  ///< of up to eight parts of the point, which tell how sure the median is
};

/// Trouble counts the requests that ended badly for one cause.
struct Trouble {
  Ending ending = Ending::Broken;
  Message cause, example, advice;
  int count = 0;
};

/// GpuUse is what the server's GPUs did during a point.
struct GpuUse {
  std::string devices, model;  ///< "gpu0, gpu1" and "2 x NVIDIA H200"
  Reading watts, joules, temperature;
  Reading throttled;  ///< percent of the samples, on the worst device
  std::string reasons;
  std::vector<Message> faults;  ///< "gpu3: Xid 79"
};

/// Arrivals says whether a load with a schedule kept up with it. A conversation counts once.
struct Arrivals {
  double offered = 0, achieved = 0;  ///< requests a second; 0 where all are due at once
  double queued = 0;                 ///< percent of the requests that had to wait for a slot, or never got one
  int unsent = 0;                    ///< they still waited when the duration ended
};

/// ServerFigures holds what the server's own metrics told of a point, by the names of assay's metrics.
using ServerFigures = std::map<std::string, double>;

/// AnswerCheck is what one round of the fixed prompts showed.
struct AnswerCheck {
  Reading degenerate;             ///< how many answers
  std::optional<double> changed;  ///< percent of the answers that are unlike those from before the sweep
  Message degenerate_example, changed_example;
};

/// Point is one group at one concurrency and rate. Only completed requests are in its token counts and latencies.
struct Point {
  Group group;
  int concurrency = 0, requests = 0;
  Message skipped;     ///< why it was not run
  int unfinished = 0;  ///< requests that an interrupt cut off or left unsent; they are not among `requests`
  std::optional<double> rate;

  double seconds = 0;
  int completed = 0, good = 0;
  int miscounted = 0;  ///< the server counted another input length than was meant
  int uncounted = 0;   ///< the server gave no usage, so chunks stand in for tokens
  int unstreamed = 0;  ///< a whole answer came at once, which tells nothing of the pace of its tokens
  int hiding = 0;      ///< the server counted tokens that no chunk held
  int falsely_counted = 0;
  Message hiding_example, false_count_example;
  std::int64_t input_tokens = 0, output_tokens = 0, chunks = 0;
  std::optional<std::int64_t> cached_tokens;
  bool inputs_known = true;
  std::map<Latency, Figures> latencies;
  std::vector<Trouble> troubles;
  double peak_tokens_per_second = 0;
  int peak_requests = 0;

  double client_busy = 0;  ///< percent of the time that the client ran, or waited for a processor
  double client_lag = 0;   ///< milliseconds that what arrived waited to be read, on average
  std::optional<GpuUse> gpus;
  std::optional<Arrivals> arrivals;
  ServerFigures server;
  std::optional<AnswerCheck> check;  ///< from right after the point
  std::vector<Answer> answers;       ///< only for a detailed result; times count from the point's start

  int failed() const { return requests - completed; }
  int count(Ending ending) const;
  bool meets(const Limits& limits, double percentile) const;
};

/// "3 x HTTP 429 (slow down); 1 x the stream was cut"
Message describe(const std::vector<Trouble>& troubles);

/// Histogram counts values to within 0.03%, in the same memory however many there are.
class Histogram {
 public:
  void add(float milliseconds);
  std::optional<Figures> figures(const std::vector<double>& percentiles) const;

 private:
  double at_rank(std::uint64_t rank) const;

  std::vector<std::uint64_t> counts_;
  std::uint64_t count_ = 0;
  double sum_ = 0, squares_ = 0;
};

/// Tally sums answers up, by the definitions of `vllm bench serve`.
class Tally {
 public:
  Tally(const SweepPlan& plan, double started) : plan_(plan), started_(started) {}

  void add(Answer answer, std::optional<int> meant_input);

  int requests() const { return point_.requests; }
  int completed() const { return point_.completed; }

  /// The rate at which scheduled requests that completed got their first token. The quickest one's wait is taken off
  /// the time, so that a server that keeps up achieves the rate that was offered until `last_due`.
  double achieved_rate(double last_due) const;

  /// Fills in all but what only the caller knows: the group, concurrency, peak of requests, client and GPUs.
  Point finish(double ended);

 private:
  void add_completed(const Answer& answer);

  const SweepPlan& plan_;
  double started_;
  Point point_;
  std::map<Latency, std::vector<double>> samples_;
  Histogram gaps_;
  std::vector<double> tokens_by_second_;
  int scheduled_ = 0;
  double last_start_ = 0, last_first_token_ = 0, next_to_last_first_token_ = 0;
  double least_wait_ = std::numeric_limits<double>::max();
};

}  // namespace assay::serving
