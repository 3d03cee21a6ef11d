#include "serving/point.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "serving/usage.hpp"

namespace assay::serving {
namespace {

// A float's leading bits are its bucket: 2048 to each power of two, from a microsecond to over an hour.
constexpr int dropped_bits = 12;
constexpr float shortest_ms = 0x1p-10F, longest_ms = 0x1p22F;
constexpr std::uint32_t bucket_of(float value) { return std::bit_cast<std::uint32_t>(value) >> dropped_bits; }

Figures figures_of(const std::vector<double>& samples, const std::vector<double>& percentiles) {
  const Distribution all = assay::describe(samples);
  Figures figures{all.mean, all.median, all.deviation};
  for (const double p : percentiles) figures.percentiles[p] = percentile(samples, p);
  // Each part takes every eighth request, so that what the start of every point has in common is no noise.
  std::vector<std::vector<double>> parts(std::min<std::size_t>(8, samples.size()));
  for (std::size_t i = 0; i < samples.size(); ++i) parts[i % parts.size()].push_back(samples[i]);
  for (const std::vector<double>& part : parts) figures.part_medians.push_back(median(part));
  return figures;
}

/// A gateway that buffers sends all chunks at once, after a wait in which the model could have made them.
bool was_held_back(const Answer& answer, int tokens) {
  constexpr double quickest_token = 2e-4, usual_token = 1e-3, shortest_wait = 0.1;
  return answer.last_token - answer.first_token < quickest_token * tokens &&
         answer.first_token - answer.started > std::max(shortest_wait, usual_token * tokens);
}

}  // namespace

int Point::count(Ending ending) const {
  int sum = 0;
  for (const Trouble& trouble : troubles) sum += trouble.ending == ending ? trouble.count : 0;
  return sum;
}

bool Point::meets(const Limits& limits, double percentile) const {
  if (unstreamed > 0 && limits.contains(Latency::Tpot)) return false;
  return completed > 0 && failed() == 0 && std::all_of(limits.begin(), limits.end(), [&](const auto& limit) {
           const auto found = latencies.find(limit.first);  // answers of one token have no TPOT to exceed
           return found == latencies.end() || found->second.percentiles.at(percentile) <= limit.second;
         });
}

Message describe(const std::vector<Trouble>& troubles) {
  std::vector<Message> parts;
  parts.reserve(troubles.size());
  for (const Trouble& each : troubles)
    parts.push_back(each.example.empty() ? phrase("{} x {}", each.count, each.cause)
                                         : phrase("{} x {} ({})", each.count, each.cause, each.example));
  return join_messages(std::move(parts), "; ");
}

void Histogram::add(float milliseconds) {
  if (counts_.empty()) counts_.resize(bucket_of(longest_ms) - bucket_of(shortest_ms) + 1);
  ++counts_[bucket_of(std::clamp(milliseconds, shortest_ms, longest_ms)) - bucket_of(shortest_ms)];
  ++count_;
  sum_ += milliseconds;
  squares_ += double{milliseconds} * milliseconds;
}

double Histogram::at_rank(std::uint64_t rank) const {
  std::uint32_t bucket = 0;
  for (; rank >= counts_[bucket]; ++bucket) rank -= counts_[bucket];
  return bucket == 0
             ? 0
             : std::bit_cast<float>((bucket_of(shortest_ms) + bucket) << dropped_bits | 1U << (dropped_bits - 1));
}

std::optional<Figures> Histogram::figures(const std::vector<double>& percentiles) const {
  if (count_ == 0) return std::nullopt;
  const auto count = static_cast<double>(count_);
  const auto at_percent = [&](double p) {
    const double rank = p / 100 * (count - 1);
    const auto below = static_cast<std::uint64_t>(rank);
    return std::lerp(at_rank(below), at_rank(std::min(below + 1, count_ - 1)), rank - std::floor(rank));
  };
  const double mean = sum_ / count;
  Figures figures{mean, at_percent(50), std::sqrt(std::max(squares_ / count - mean * mean, 0.0))};
  for (const double p : percentiles) figures.percentiles[p] = at_percent(p);
  return figures;
}

void Tally::add(Answer answer, std::optional<int> meant_input) {
  ++point_.requests;
  if (const std::string quoted = plan_.endpoint.quote(answer.detail.text()); quoted != answer.detail.text())
    answer.detail = verbatim(quoted);
  const bool miscounted = meant_input && answer.input_tokens && *answer.input_tokens != *meant_input;
  if (!answer.input_tokens) answer.input_tokens = meant_input;
  for (double* time : {&answer.started, &answer.first_token, &answer.last_token, &answer.ended}) *time -= started_;

  if (answer.ending == Ending::Completed) {
    point_.miscounted += miscounted ? 1 : 0;
    add_completed(answer);
  } else {
    auto& all = point_.troubles;
    auto alike = std::find_if(all.begin(), all.end(), [&](const Trouble& each) {
      return each.cause == answer.cause && each.ending == answer.ending;
    });
    if (alike == all.end()) alike = all.insert(alike, {answer.ending, answer.cause, answer.detail, answer.advice});
    ++alike->count;
  }
  if (plan_.detailed) point_.answers.push_back(std::move(answer));
}

void Tally::add_completed(const Answer& answer) {
  const int tokens = answer.tokens(), shown = tokens - answer.hidden_tokens;
  ++point_.completed;
  point_.uncounted += answer.output_tokens || !answer.false_count.empty() ? 0 : 1;
  if (!answer.false_count.empty() && point_.falsely_counted++ == 0) point_.false_count_example = answer.false_count;
  if (answer.hidden_tokens > 0 && point_.hiding++ == 0)
    point_.hiding_example = phrase("{} tokens were counted, and about {} streamed", tokens, shown);
  point_.inputs_known = point_.inputs_known && answer.input_tokens;
  point_.input_tokens += answer.input_tokens.value_or(0);
  point_.output_tokens += tokens;
  point_.chunks += answer.chunks;
  if (answer.cached_tokens) point_.cached_tokens = point_.cached_tokens.value_or(0) + *answer.cached_tokens;

  std::map<Latency, double> own{{Latency::Ttft, 1000 * (answer.first_token - answer.started)},
                                {Latency::E2el, 1000 * (answer.last_token - answer.started)}};
  const bool streamed = (answer.chunks > 1 && !was_held_back(answer, shown)) || shown <= most_tokens_a_step;
  point_.unstreamed += streamed ? 0 : 1;
  if (shown > 1 && streamed) own[Latency::Tpot] = 1000 * (answer.last_token - answer.first_token) / (shown - 1);
  bool good = streamed || !plan_.goodput.contains(Latency::Tpot);
  for (const auto& [latency, value] : own) {
    samples_[latency].push_back(value);
    const double felt = latency == Latency::Tpot ? value : value + 1000 * answer.queued.value_or(0);
    good = good && (!plan_.goodput.contains(latency) || felt <= plan_.goodput.at(latency));
  }
  if (answer.queued) {
    samples_[Latency::ClientQueue].push_back(1000 * *answer.queued);
    ++scheduled_;
    last_start_ = std::max(last_start_, answer.started);
    next_to_last_first_token_ = std::max(next_to_last_first_token_, std::min(last_first_token_, answer.first_token));
    last_first_token_ = std::max(last_first_token_, answer.first_token);
    least_wait_ = std::min(least_wait_, answer.first_token - answer.started);
  }
  point_.good += good ? 1 : 0;

  const double tokens_a_chunk = static_cast<double>(tokens) / answer.chunks;
  double time = answer.first_token;
  for (std::size_t chunk = 0; chunk <= answer.gaps.size(); ++chunk) {
    if (chunk > 0) {
      time += answer.gaps[chunk - 1];
      gaps_.add(1000 * answer.gaps[chunk - 1]);
    }
    const auto second = static_cast<std::size_t>(time);
    if (second >= tokens_by_second_.size()) tokens_by_second_.resize(second + 1);
    tokens_by_second_[second] += tokens_a_chunk;
  }
}

double Tally::achieved_rate(double last_due) const {
  // A last request that had none waiting before it was in no queue, however long its own prompt took.
  const bool queued = next_to_last_first_token_ > last_start_;
  return scheduled_ / std::max(last_due, queued ? last_first_token_ - least_wait_ : last_start_);
}

Point Tally::finish(double ended) {
  point_.seconds = ended - started_;
  for (const auto& [latency, samples] : samples_) point_.latencies[latency] = figures_of(samples, plan_.percentiles);
  if (const auto gaps = gaps_.figures(plan_.percentiles)) point_.latencies[Latency::Itl] = *gaps;
  for (const double tokens : tokens_by_second_)
    point_.peak_tokens_per_second = std::max(point_.peak_tokens_per_second, std::round(tokens));
  std::stable_sort(point_.answers.begin(), point_.answers.end(),
                   [](const Answer& a, const Answer& b) { return a.started < b.started; });
  return std::move(point_);
}

}  // namespace assay::serving
