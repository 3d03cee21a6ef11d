#include "run/worker_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "codec/report_fields.hpp"
#include "codec/wire.hpp"
#include "os/shared_memory.hpp"
#include "os/signals.hpp"
#include "os/tape.hpp"
#include "run/protocol.hpp"

namespace assay {

struct WorkerPool::Member {
  enum class State { Idle, Working, Meeting, WantsTurn, AtStart };

  Clock* clock = nullptr;
  double deadline = 0;
  std::shared_ptr<Heartbeat> heartbeat = make_shared_across_processes<Heartbeat>();
  std::unique_ptr<Worker> worker;
  int number_on_tape = 0;
  State state = State::Idle;
  double started = 0;
  std::string brought;  ///< to the current meeting
  StepResult result;

  void set_to_work(const std::string& order) {
    heartbeat->beat(*clock, 0);
    state = State::Working;
    worker->channel().send(order);
  }

  void finish(Outcome outcome, Message reason) {
    state = State::Idle;
    result.outcome = outcome;
    result.reason = std::move(reason);
    result.seconds = clock->now() - started;
    if (Tape* tape = current_tape()) tape->note_end(number_on_tape, outcome, result.reason);
    // After a device error the vendor's context is unusable, and its memory should be free for the next worker.
    // A worker that only found its device lost is sound, and may still hold evidence.
    if (outcome == Outcome::Hung || outcome == Outcome::Faulted || outcome == Outcome::Crashed) worker.reset();
  }
};

/// Supervision watches the jobs that run together until every member has finished.
class WorkerPool::Supervision {
 public:
  struct RunningJob {
    std::vector<Member*> members;
    bool all_or_nothing = false;
  };

  Supervision(const std::vector<RunningJob>& jobs, const Observer& observer) : jobs_(jobs), observer_(observer) {
    for (const RunningJob& job : jobs) everyone_.insert(everyone_.end(), job.members.begin(), job.members.end());
  }

  void run() {
    for (;;) {
      std::vector<const Channel*> channels;
      for (Member* member : everyone_) {
        if (member->state != State::Idle) channels.push_back(&member->worker->channel());
      }
      if (channels.empty()) return;
      wait_for_any(channels, 0.02);
      allow_for_own_pause();
      for (Member* member : everyone_) drop_if_paused(*member);
      for (Member* member : everyone_) listen(*member);
      wind_up_if_interrupted();
      for (Member* member : everyone_) enforce_deadline(*member);
      for (const RunningJob& job : jobs_) {
        if (job.all_or_nothing && !interrupt_requested()) stop_all_if_one_failed(job.members);
        release_waiting(job.members);
      }
      release_start();
      report_ends();
      report_progress();
    }
  }

 private:
  using State = Member::State;

  void listen(Member& member) const {
    while (member.state != State::Idle) {
      Channel& channel = member.worker->channel();
      const auto packet = channel.try_receive();
      if (!packet) {
        if (channel.closed()) member.finish(Outcome::Crashed, phrase("the worker {}", member.worker->reap()));
        return;
      }
      const std::string_view body = body_of(*packet);
      switch (kind_of(*packet)) {
        case Packet::Measurement: observer_.on_measurement(unpack<Measurement>(body)); break;
        case Packet::Reply: member.result.reply = body; break;
        case Packet::Suspect: member.result.suspect = unpack<Subject>(body); break;
        case Packet::Meet:
          member.state = State::Meeting;
          member.brought = body;
          break;
        case Packet::TakeTurn: member.state = State::WantsTurn; break;
        case Packet::StartTogether: member.state = State::AtStart; break;
        default: {
          const auto [outcome, reason] = unpack<std::pair<Outcome, Message>>(body);
          member.finish(outcome, reason);
        }
      }
    }
  }

  /// Where this process stood still, as in a frozen container or virtual machine, the workers may have done so too.
  void allow_for_own_pause() {
    const double now = real_clock().now(), gap = now - std::exchange(last_look_, now);
    if (gap < 0.5) return;
    for (Member* member : everyone_) {
      member->heartbeat->due += gap;
      member->heartbeat->real_due += gap;
    }
  }

  static void drop_if_paused(Member& member) {
    if (member.state == State::Idle || !member.worker->was_paused()) return;
    member.finish(Outcome::Interrupted, phrase("its worker was paused, so its timings would mean nothing"));
    member.worker.reset();
  }

  void enforce_deadline(Member& member) const {
    if (member.state != State::Working) return;
    // Each clock is read before the due time, so a beat in between can only help.
    const double now = member.clock->now(), real_now = real_clock().now();
    // Another job on the same simulated device moves its virtual clock on, which says nothing about this worker.
    const bool late = jobs_.size() == 1 && now - member.heartbeat->due > member.deadline;
    if (late || real_now - member.heartbeat->real_due > member.deadline)
      member.finish(Outcome::Hung,
                    phrase("no sign of life for {} s, so the worker was killed", format_number(member.deadline)));
  }

  void wind_up_if_interrupted() {
    constexpr double grace = 0.4;
    if (!interrupt_requested()) return;
    if (!kill_at_) kill_at_ = real_clock().now() + grace;
    for (Member* member : everyone_) {
      member->heartbeat->stop = true;
      if (member->state == State::Idle || real_clock().now() < *kill_at_) continue;
      const double silence = real_clock().now() - member->heartbeat->real_due;
      member->finish(Outcome::Interrupted, silence < 5
                                               ? interrupted_reason()
                                               : phrase("the run was interrupted after {} s without a sign of life",
                                                        fmt::format("{:.0f}", silence)));
      member->worker->end(0);
      member->worker.reset();
    }
  }

  static void stop_all_if_one_failed(const std::vector<Member*>& ranks) {
    const auto failed = std::find_if(ranks.begin(), ranks.end(), [](const Member* member) {
      return member->state == State::Idle && member->result.outcome != Outcome::Done;
    });
    if (failed == ranks.end()) return;
    for (Member* member : ranks) {
      if (member->state == State::Idle) continue;
      const auto& cause = (*failed)->result;
      if (cause.outcome == Outcome::NotApplicable) {
        member->finish(cause.outcome, cause.reason);  // which this rank was about to find too
      } else {
        member->finish(Outcome::Skipped,
                       phrase("stopped, since rank {} ended early: {}", failed - ranks.begin(), cause.reason));
      }
      member->worker->kill();
    }
  }

  /// Once no member of a job is working, it grants the next turn, or else ends the meeting. Members that have
  /// finished hold nobody up.
  static void release_waiting(const std::vector<Member*>& members) {
    const auto in = [](State state) { return [state](const Member* member) { return member->state == state; }; };
    if (std::any_of(members.begin(), members.end(), in(State::Working))) return;
    if (const auto next = std::find_if(members.begin(), members.end(), in(State::WantsTurn)); next != members.end()) {
      (*next)->set_to_work(make_packet(Packet::Go));
      return;
    }
    std::vector<std::string> brought;
    for (const Member* member : members) {
      if (member->state == State::Meeting) brought.push_back(member->brought);
    }
    const std::string go = make_packet(Packet::Go, pack(brought));
    for (Member* member : members) {
      if (member->state == State::Meeting) member->set_to_work(go);
    }
  }

  void release_start() const {
    const auto ready = [](const Member* member) {
      return member->state == State::AtStart || member->state == State::Idle;
    };
    if (!std::all_of(everyone_.begin(), everyone_.end(), ready)) return;
    for (Member* member : everyone_) {
      if (member->state == State::AtStart) member->set_to_work(make_packet(Packet::Go));
    }
  }

  void report_ends() {
    for (std::size_t job = 0; observer_.on_end && job < jobs_.size(); ++job) {
      for (std::size_t place = 0; place < jobs_[job].members.size(); ++place) {
        const Member* member = jobs_[job].members[place];
        if (member->state == State::Idle && reported_.insert(member).second)
          observer_.on_end(job, place, member->result);
      }
    }
  }

  void report_progress() const {
    if (!observer_.on_progress) return;
    double sum = 0;
    for (const Member* member : everyone_)
      sum += member->state == State::Idle ? 1 : member->heartbeat->fraction_done.load();
    observer_.on_progress(sum / static_cast<double>(everyone_.size()));
  }

  const std::vector<RunningJob>& jobs_;
  std::vector<Member*> everyone_;
  const Observer& observer_;
  std::optional<double> kill_at_;
  std::set<const Member*> reported_;
  double last_look_ = real_clock().now();
};

WorkerPool::WorkerPool(std::vector<Clock*> clocks, double deadline, Program program)
    : members_(clocks.size()), deadline_(deadline), program_(std::move(program)) {
  for (std::size_t i = 0; i < clocks.size(); ++i) members_[i].clock = clocks[i];
}

// All are killed before any is waited for: the driver takes a while over each.
WorkerPool::~WorkerPool() {
  for (Member& member : members_) {
    if (member.worker) member.worker->kill();
  }
  const double give_up = real_clock().now() + (interrupt_requested() ? 0.4 : 10);
  for (Member& member : members_) {
    if (member.worker) member.worker->end(give_up - real_clock().now());
  }
}

WorkerPool::Member& WorkerPool::start(std::size_t member, std::size_t step) {
  Member& chosen = members_.at(member);
  if (!chosen.worker) {
    if (Tape* tape = current_tape()) chosen.number_on_tape = tape->number_next_worker();
    chosen.worker = std::make_unique<Worker>([&](Channel& channel) {
      serve_steps(channel, *chosen.heartbeat, *chosen.clock,
                  [&](std::size_t ordered, ParentLink& parent) { program_(member, ordered, parent); });
    });
  }
  chosen.worker->was_paused();  // a pause between two steps spoils neither
  chosen.result = {};
  chosen.deadline = deadline_;
  chosen.started = chosen.clock->now();
  chosen.heartbeat->fraction_done = 0;
  chosen.set_to_work(make_packet(Packet::Step, pack(step)));
  return chosen;
}

std::vector<std::vector<StepResult>> WorkerPool::run_together(const std::vector<Job>& jobs, const Observer& observer) {
  std::vector<Supervision::RunningJob> running;
  for (const Job& job : jobs) {
    running.push_back({.all_or_nothing = job.all_or_nothing});
    for (const std::size_t member : job.members) running.back().members.push_back(&job.pool.start(member, job.step));
  }
  Supervision(running, observer).run();
  std::vector<std::vector<StepResult>> results(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (Member* member : running[i].members) results[i].push_back(std::move(member->result));
  }
  return results;
}

}  // namespace assay
