#include "serving/load.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <deque>
#include <list>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"
#include "os/signals.hpp"

namespace assay::serving {
namespace {

constexpr int spare_files = 64;
constexpr double tick_seconds = 0.05;
constexpr double patience_after_done = 0.25;  ///< for the response's own end, so that its connection can be kept

/// How long this thread has run or waited for a processor.
double busy_seconds() {
  timespec ran{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran);
  const std::vector<std::string> times = split(read_attribute("/proc/thread-self/schedstat").value_or(""), ' ');
  const double waited = times.size() > 1 ? to_number(times[1]).value_or(0) : 0;
  return static_cast<double>(ran.tv_sec) + 1e-9 * (static_cast<double>(ran.tv_nsec) + waited);
}

/// Raises the limit on open files as far as it goes, and returns how many streams that holds.
int most_open_streams() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const auto streams =
      static_cast<int>(std::clamp<rlim_t>(limit.rlim_max, spare_files + 1, most_streams)) - spare_files;
  allow_streams(streams);
  return streams;
}

class Load {
 public:
  Load(HttpClient& client, const SweepPlan& plan, const Schedule& schedule)
      : client_(client),
        plan_(plan),
        schedule_(schedule),
        concurrency_(schedule.concurrency == no_cap ? most_open_streams() : schedule.concurrency),
        prompts_(schedule.prompts) {}
  Load(const Load&) = delete;
  ~Load() {
    for (const Stream& stream : streams_) client_.abandon(stream);
  }

  Point run(const std::function<Prompt()>& next_prompt, const std::function<void(double)>& tick) {
    const double busy_before = busy_seconds();
    for (double next_tick = 0; sent_ < prompts_ || !streams_.empty() || !next_turns_.empty(); collect()) {
      const double now = real_clock().now();
      note_return(now);
      if (interrupt_requested()) {
        break_off(now);
        break;
      }
      if (now >= next_tick) {
        client_.serve(0);  // what came while we were held up is no silence
        tick(inspect(now));
        next_tick = now + tick_seconds;
        continue;
      }
      const double due = next_due(now).value_or(next_tick);
      // Requests are launched one at a time, so that no request's clock runs while the others are being made.
      if (due <= now) next_turns_.empty() ? launch_prompt(next_prompt()) : launch_turn();
      due_back_ = std::max(now, std::min(due, next_tick));
      client_.serve(due_back_ - now);
    }
    const double now = real_clock().now();
    note_return(now);
    Point point = tally_.finish(ended_);
    point.concurrency = schedule_.concurrency;
    point.unfinished = launched_ - point.requests + static_cast<int>(next_turns_.size()) +
                       (schedule_.is_open_ended() ? 0 : prompts_ - sent_);
    if (sent_ < prompts_) point.unfinished = std::max(point.unfinished, 1);
    if (point.unfinished == 0) point.arrivals = arrivals();
    point.peak_requests = peak_;
    point.client_busy = std::min(100.0, 100 * (busy_seconds() - busy_before) / (now - started_));
    point.client_lag = 1000 * std::max(lag_ / std::max(point.completed, 1), absences_ / (now - started_));
    return point;
  }

 private:
  struct Stream final : AnswerReader {
    Stream(Load& owner, const Prompt& prompt)
        : AnswerReader(real_clock().now(), prompt.max_tokens, owner.plan_.ignore_eos, prompt.keep,
                       prompt.most_input_tokens),
          load(owner),
          meant_input(prompt.input_tokens),
          meant_output(prompt.max_tokens) {}

    bool take(int status, std::string_view bytes, double arrived) override {
      lag = real_clock().now() - arrived;
      const bool more = AnswerReader::take(status, bytes, arrived);
      if (!more) load.finished_.push_back(place);
      return more;
    }
    void end(int status, const Message& error, bool reached) override {
      AnswerReader::end(status, error, reached);
      load.finished_.push_back(place);
    }

    Load& load;
    std::optional<int> meant_input;
    int meant_output;
    std::optional<double> due;
    std::function<Prompt(const std::string&)> next_turn;
    double lag = 0;  ///< of the bytes that were read last
    std::list<Stream>::iterator place;
  };

  // While we are away, the kernel merges a stream's tokens and keeps only the last one's time, which hides their wait.
  // Whatever arrives in an absence waits for half of it on average.
  void note_return(double now) {
    const double absence = std::max(now - std::exchange(due_back_, now), 0.0);
    absences_ += absence * absence / 2;
  }

  /// When the next request may start; none while it has to wait for a slot.
  std::optional<double> next_due(double now) {
    const bool full = std::ssize(streams_) >= concurrency_;
    if (schedule_.duration && now - started_ > *schedule_.duration) {
      if (full || schedule_.due.empty()) prompts_ = sent_;
      if (schedule_.due.empty()) next_turns_.clear();
    }
    was_full_ |= std::ssize(streams_) + std::ssize(next_turns_) >= concurrency_;
    if (!next_turns_.empty()) return now;
    if (full || sent_ == prompts_) return std::nullopt;
    if (schedule_.due.empty()) return now;
    if (std::exchange(was_full_, false)) slot_freed_ = now;
    return started_ + schedule_.due[sent_];
  }

  Stream& launch(Prompt prompt) {
    Stream& stream = streams_.emplace_back(*this, prompt);
    stream.place = std::prev(streams_.end());
    stream.next_turn = std::move(prompt.next_turn);
    client_.send(path_, prompt.body, stream);
    ++launched_;
    peak_ = std::max(peak_, static_cast<int>(streams_.size()));
    return stream;
  }

  void launch_prompt(Prompt prompt) {
    Stream& stream = launch(std::move(prompt));
    if (!schedule_.due.empty()) {
      stream.due = started_ + schedule_.due[sent_];
      queued_ += *stream.due < slot_freed_ ? 1 : 0;
    }
    ++sent_;
  }

  /// A conversation keeps its slot from turn to turn.
  void launch_turn() {
    launch(std::move(next_turns_.front()));
    next_turns_.pop_front();
  }

  std::optional<Arrivals> arrivals() const {
    if (schedule_.due.empty()) return std::nullopt;
    const int unsent = schedule_.prompts - sent_;
    const double span = schedule_.due.back();
    return Arrivals{span > 0 ? schedule_.prompts / span : 0, span > 0 ? tally_.achieved_rate(span) : 0,
                    100.0 * (queued_ + unsent) / schedule_.prompts, unsent};
  }

  void collect() {
    for (const auto& stream : std::exchange(finished_, {})) {
      Answer answer = stream->answer();
      if (stream->due) answer.queued = std::max(answer.started - *stream->due, 0.0);
      const bool completed = answer.ending == Ending::Completed;
      if (completed) lag_ += stream->lag;
      ended_ = std::max(ended_, completed ? answer.ended : real_clock().now());
      last_token_ = std::max(last_token_, answer.last_token);
      if (completed && stream->next_turn) next_turns_.push_back(stream->next_turn(std::exchange(answer.text, {})));
      // The same Ctrl-C may have stopped the server.
      if (completed || !interrupt_requested()) tally_.add(std::move(answer), stream->meant_input);
      streams_.erase(stream);
      // A server that turns every request away at once would otherwise get thousands of them.
      if (schedule_.is_open_ended() && tally_.completed() == 0 && tally_.requests() >= 5 * concurrency_)
        prompts_ = sent_;
    }
  }

  void break_off(double now) {
    if (sent_ == 0) throw Failure(Outcome::Interrupted, phrase("the run was interrupted"));
    for (Stream& stream : streams_) {
      client_.abandon(stream);
      if (stream.saw_done()) stream.end(200, {}, true);
    }
    collect();
    ended_ = now;
  }

  /// Ends the streams that are out of time. Returns the share of the work that is done.
  double inspect(double now) {
    double done = sent_ - static_cast<double>(streams_.size());
    for (const Stream& stream : streams_) {
      last_token_ = std::max(last_token_, stream.answer().last_token);
      done += std::min(1.0, static_cast<double>(stream.answer().chunks) / stream.meant_output);
    }
    // A busy server may keep a request queued for minutes. It has stalled only when it sends no token to any.
    int silent = 0;
    for (Stream& stream : streams_) {
      if (stream.finished()) continue;
      const double started = stream.answer().started;
      if (stream.saw_done()) {
        if (now - stream.answer().ended < patience_after_done) continue;

        stream.AnswerReader::end(200, {}, true);
      } else if (now - std::max(started, last_token_) > plan_.stall_timeout) {
        ++silent;
        stream.fail(Ending::Broken, phrase("the stream stalled"),
                    phrase("no token for {}", format_quantity(plan_.stall_timeout, "s")),
                    phrase("See the server's log. If it is only slow, raise --stall-timeout."));
      } else if (plan_.timeout > 0 && now - started > plan_.timeout) {
        stream.fail(Ending::Broken, phrase("the request timed out"),
                    phrase("not done in {}", format_quantity(plan_.timeout, "s")),
                    phrase("Lower the concurrency, or raise --timeout."));
      } else {
        continue;
      }
      client_.abandon(stream);
      finished_.push_back(stream.place);
    }
    stalls_ = last_token_ > last_stall_ ? silent : stalls_ + silent;
    if (silent > 0) last_stall_ = now;
    constexpr int stalls_without_cap = 8;
    if (stalls_ >= (schedule_.concurrency == no_cap ? stalls_without_cap : concurrency_)) give_up(now);
    done /= std::max(prompts_, 1);
    return std::clamp(schedule_.is_open_ended() ? std::max(done, (now - started_) / *schedule_.duration) : done, 0.0,
                      1.0);
  }

  void give_up(double now) {
    if (schedule_.is_open_ended()) prompts_ = std::min(prompts_, sent_ + 1);
    for (; sent_ < prompts_; ++sent_, ++launched_)
      tally_.add({.ending = Ending::Unsent, .cause = phrase("not sent, as every stream had stalled"), .started = now},
                 std::nullopt);
  }

  HttpClient& client_;
  const SweepPlan& plan_;
  const Schedule& schedule_;
  std::string path_ = plan_.request_path();
  int concurrency_, prompts_;
  double started_ = real_clock().now(), ended_ = started_;
  Tally tally_{plan_, started_};
  std::list<Stream> streams_;
  std::vector<std::list<Stream>::iterator> finished_;
  std::deque<Prompt> next_turns_;
  int sent_ = 0, queued_ = 0;    ///< prompts
  int launched_ = 0, peak_ = 0;  ///< requests, of which a conversation has several
  bool was_full_ = false;
  double slot_freed_ = 0;  ///< when the last time without a free slot ended
  int stalls_ = 0;         ///< since the last token
  double last_token_ = 0, last_stall_ = 0;
  double lag_ = 0, absences_ = 0, due_back_ = started_;
};

}  // namespace

Point run_load(HttpClient& client, const SweepPlan& plan, const std::function<Prompt()>& next_prompt,
               const Schedule& schedule, const std::function<void(double)>& tick) {
  return Load(client, plan, schedule).run(next_prompt, tick);
}

void allow_streams(int streams) {
  const rlim_t needed = streams + spare_files;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= needed) return;
  limit.rlim_cur = needed;
  if (::setrlimit(RLIMIT_NOFILE, &limit) == 0) return;
  throw InputError(fmt::format("{} streams need {} open files, but the hard limit is {}; raise it with `ulimit -Hn`",
                               streams, needed, limit.rlim_max));
}

}  // namespace assay::serving
