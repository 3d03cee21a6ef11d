#include "monitor/load_ledger.hpp"

#include <algorithm>
#include <utility>

namespace assay::monitor {
namespace {

constexpr std::uint64_t second = 1'000'000;
constexpr std::uint64_t longest_tick = second + second / 4;  // NVML's manual allows 1 s

bool is_sane(const ProcessLoad& load, std::uint64_t since, std::uint64_t now) {
  const UnitLoads& units = load.percent;
  return load.pid > 0 && load.stamp > since && load.stamp <= now + longest_tick &&
         std::max({units.cores, units.memory, units.encoder, units.decoder}) <= 100;
}

}  // namespace

void LoadLedger::pass(std::uint64_t now) {
  last_runners_.clear();
  stamp_ = std::clamp(stamp_, now - longest_tick, now);
}

LoadLedger::News LoadLedger::read(Activity& activity, std::uint64_t now) {
  const bool first = stamp_ == 0;
  if (first || stamp_ > now + longest_tick) stamp_ = now - longest_tick;  // or the system's time was set back
  const std::uint64_t since = stamp_;
  auto loads = activity.loads_since(since);
  if (!loads) return {.supported = false};
  std::erase_if(*loads, [&](const ProcessLoad& load) { return !is_sane(load, since, now); });
  if (loads->empty()) {
    const bool silent = since + longest_tick <= now;
    if (silent) pass(now);
    return {.silent = silent};
  }

  // A driver may list a process once for each tick. Each record then covers the time since the one before.
  std::sort(loads->begin(), loads->end(), [](const auto& a, const auto& b) { return a.stamp < b.stamp; });
  stamp_ = loads->back().stamp;
  const double window = static_cast<double>(stamp_ - since) / second;
  std::map<int, int> records;
  for (const ProcessLoad& load : *loads) ++records[load.pid];
  const bool by_tick = records.size() < loads->size();
  News news{.ticked = true};
  std::uint64_t tick = since, tick_before = since;
  double total = 0;
  for (const ProcessLoad& load : *loads) {
    if (load.stamp != tick) tick_before = std::exchange(tick, load.stamp);
    const double weight = by_tick ? static_cast<double>(tick - tick_before) / second / window : 1;
    Share& share = news.by_process[load.pid];
    for (const auto unit : {&UnitLoads::cores, &UnitLoads::memory, &UnitLoads::encoder, &UnitLoads::decoder})
      share.percent.*unit += load.percent.*unit * weight;
    share.busy_seconds = first ? 0 : share.percent.cores / 100 * window;
    total += load.percent.cores * weight / 100 * window;
  }

  // The mean is over the ticks that belong to some living process. So when one starts or ends, the window may hold
  // others, and the device's own record says how much of it was really busy.
  std::set<int> runners;
  for (const auto& [pid, count] : records) runners.insert(pid);
  if (!first && total > 0 && runners != last_runners_) {
    const double scale = std::min(1.0, activity.busy_seconds(since, stamp_).value_or(total) / total);
    for (auto& [pid, share] : news.by_process) share.busy_seconds *= scale;
  }
  last_runners_ = std::move(runners);
  return news;
}

}  // namespace assay::monitor
