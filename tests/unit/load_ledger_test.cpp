#include "monitor/load_ledger.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "codec/json.hpp"
#include "support/samples.hpp"

namespace assay::monitor {
namespace {

constexpr std::uint64_t start = 1'800'000'000'000'000;

/// One process, with a load for each tick. It answers with a mean, or with a record a tick.
class TickingDriver final : public Activity {
 public:
  std::uint64_t period = 0, now = start;
  std::vector<int> percents;
  bool by_tick = false;

  std::optional<std::vector<ProcessLoad>> loads_since(std::uint64_t stamp) override {
    std::vector<ProcessLoad> ticks;
    double sum = 0;
    for (std::size_t i = 0; i < percents.size(); ++i) {
      if (const std::uint64_t at = start + i * period; at > stamp && at <= now) {
        ticks.push_back({7, at, {1.0 * percents[i]}});
        sum += percents[i];
      }
    }
    if (by_tick || ticks.empty()) return ticks;
    return std::vector<ProcessLoad>{{7, ticks.back().stamp, {sum / static_cast<double>(ticks.size())}}};
  }
};

TEST(LoadLedger, CountsEveryTickOnceHoweverItIsPolled) {
  EXPECT_TRUE(rc::check([] {
    TickingDriver driver;
    driver.period = *rc::gen::inRange(160'000, 1'000'001);
    driver.by_tick = *rc::gen::arbitrary<bool>();
    driver.percents = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 101)));
    std::uint64_t stamp = 0;
    LoadLedger ledger(stamp);
    double counted = 0, truth = 0;
    for (; stamp < start + (driver.percents.size() - 1) * driver.period || stamp == 0;
         driver.now += *rc::gen::inRange(50'000, 5'000'000)) {
      const LoadLedger::News news = ledger.read(driver, driver.now);
      RC_ASSERT(!news.silent);
      for (const auto& [pid, share] : news.by_process) counted += share.busy_seconds;
    }
    for (std::size_t i = 1; i < driver.percents.size(); ++i)
      truth += driver.percents[i] * static_cast<double>(driver.period) / 1e8;
    RC_ASSERT(std::abs(counted - truth) < 1e-6);
  }));
}

class Replay final : public Activity {
 public:
  Json answer;

  std::optional<std::vector<ProcessLoad>> loads_since(std::uint64_t /*stamp*/) override {
    std::vector<ProcessLoad> loads;
    if (answer.is_string()) return loads;
    for (const Json& each : answer)
      loads.push_back({each[0].get<int>(), each[1].get<std::uint64_t>(), {each[2].get<double>()}});
    return loads;
  }
};

using RealTrace = testing::FieldSamples;

TEST_F(RealTrace, IsAccountedFor) {
  const Json trace = parse_json(text("h100-vm/process-utilization.json"), "trace");
  std::uint64_t stamp = trace["log"][0]["since"];
  const auto first = static_cast<double>(stamp);
  LoadLedger ledger(stamp);
  Replay driver;
  double counted = 0, truth = 0;
  for (const Json& poll : trace["log"]) {
    EXPECT_EQ(stamp, poll["since"].get<std::uint64_t>());
    driver.answer = poll["cursor"];
    for (const auto& [pid, share] : ledger.read(driver, poll["now"]).by_process) counted += share.busy_seconds;
  }
  for (const Json& span : trace["truth"]["646"])
    truth += std::max(span[1].get<double>() - std::max(span[0].get<double>(), first), 0.0) / 1e6;
  EXPECT_NEAR(counted, truth, truth * 0.02);  // the other process ran almost only while this one did
}

}  // namespace
}  // namespace assay::monitor
