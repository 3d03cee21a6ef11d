#include <algorithm>

#include "base/statistics.hpp"
#include "checks/check.hpp"
#include "checks/device/unit_log.hpp"
#include "checks/support/mismatches.hpp"
#include "device/data/reference.hpp"

namespace assay::checks::silicon {
namespace {

const MetricSpec burn_errors{.name = "silicon.memory_errors",
                             .unit = "count",
                             .title = "memory words read wrongly in the burn",
                             .labels = {"phase"},
                             .role = Role::WrongData,
                             .better = Better::Lower};
const MetricSpec burn_power{.name = "silicon.power",
                            .unit = "W",
                            .title = "power in the burn",
                            .labels = {"phase"},
                            .views = {{.kind = View::Kind::Curve, .title = "Power in the burn"}}};
const MetricSpec burn_rate{"silicon.tflops", "TFLOPS", "verified work in the burn", {"phase", "unit"}};
const MetricSpec burn_traffic{"silicon.bandwidth", "GB/s", "verified memory reads in the burn", {"phase"}};
const MetricSpec start_temperature{"silicon.temperature", "C", "temperature at the start of the screen", {"phase"}};

constexpr double seconds_per_pass = 0.07;

/// BurnMeter sums up the burn's work, and reads the power as it goes.
class BurnMeter {
 public:
  BurnMeter(Context& context, double duration)
      : context_(context), duration_(duration), start_(context.clock().now()) {}

  double elapsed() const { return context_.clock().now() - start_; }

  void add(const UnitPass& pass) {
    flops_["tensor"] += pass.tensor_flops;
    flops_["fp32"] += pass.fp32_flops;
    flops_["fp64"] += pass.fp64_flops;
    bytes_ += pass.memory_bytes;
    merge(wrong_, pass.wrong_memory);
    if (pass.wrong_memory.count > 0) record_errors();
    seconds_ = elapsed();

    // The sensor averages over a second, so its first readings still hold the time before the burn.
    constexpr double settling = 2, most_readings = 1000;
    if (seconds_ < (power_.times.empty() ? settling : power_.times.back() + duration_ / most_readings)) return;
    const Reading watts = context_.read(Sensor::AveragePower);
    if (!watts.value) {
      no_power_ = watts;
      return;
    }
    power_.samples.push_back(*watts.value);
    power_.times.push_back(seconds_);
  }

  void record() const {
    record_errors();
    for (const auto& [unit, flops] : flops_)
      context_.record(burn_rate, {{"phase", "burn"}, {"unit", unit}}, flops / seconds_ / 1e12);
    context_.record(burn_traffic, labels_, bytes_ / seconds_ / 1e9);
    context_.record(burn_power, labels_, power_.samples.empty() ? no_power_ : Reading::of(mean(power_.samples)),
                    power_);
  }

 private:
  void record_errors() const {
    context_.record(burn_errors, labels_, static_cast<double>(wrong_.count), {.detail = describe_mismatches(wrong_)});
  }

  Context& context_;
  const Labels labels_{{"phase", "burn"}};
  double duration_, start_, seconds_ = 0, bytes_ = 0;
  std::map<std::string, double> flops_;
  Mismatches wrong_;
  Evidence power_;
  Reading no_power_ = Reading::not_applicable(phrase("the burn was too short to read its power"));
};

/// Screening runs one turn of the check: a screen, or a screen before and after a burn.
class Screening {
 public:
  explicit Screening(Context& context)
      : context_(context),
        phase_(context.stage_labels().contains("phase") ? context.stage_labels().at("phase") : "cold"),
        passes_(context.settings().integer("passes")),
        burn_seconds_(phase_ == "cold" ? context.settings().seconds("duration") : 0),
        seed_(context.settings().seed()),
        screen_(context.use<UnitTest>().screen()),
        start_(context.clock().now()) {}

  // Each screen of a run takes its own range of seeds.
  void run() {
    screen(phase_, phase_ == "cold" ? seed_ : seed_ + passes_);
    if (phase_ != "cold") return;
    if (burn_seconds_ == 0)
      return context_.record(burn_errors, {{"phase", "burn"}},
                             Reading::not_applicable(phrase("no burn was asked for")));
    burn();
    screen("after-burn", seed_ + 2 * passes_);
  }

 private:
  void advance() {
    const double planned =
        burn_seconds_ + (burn_seconds_ > 0 ? 2 : 1) * static_cast<double>(passes_) * seconds_per_pass;
    context_.advance((context_.clock().now() - start_) / planned);
  }

  void screen(const std::string& phase, Word seed) {
    context_.record(start_temperature, {{"phase", phase}}, context_.read(Sensor::Temperature));
    Word done = 0;
    UnitLog(context_, *screen_, phase, "--passes 1").run(seed, [&](const UnitPass& /*pass*/) {
      advance();
      return ++done < passes_;
    });
  }

  void burn() {
    const std::unique_ptr<UnitLoad> load = context_.use<UnitTest>().burn();
    context_.meet();
    BurnMeter meter(context_, burn_seconds_);
    UnitLog(context_, *load, "burn", "--passes 1 --duration 1s").run(seed_, [&](const UnitPass& pass) {
      meter.add(pass);
      advance();
      return meter.elapsed() < burn_seconds_;
    });
    meter.record();
  }

  Context& context_;
  std::string phase_;
  Word passes_;
  double burn_seconds_;
  Word seed_;
  std::unique_ptr<UnitLoad> screen_;
  double start_;
};

}  // namespace

Check declare() {
  std::vector<MetricSpec> metrics = UnitLog::metrics();
  metrics.insert(metrics.end(), {start_temperature, burn_errors, burn_power, burn_rate, burn_traffic});
  return {
      .name = "silicon",
      .summary = "Gives every unit of every SM the same work, cold and after the stress, and names any that differs",
      .from = Level::Preflight,
      .turns = {{{{"phase", "cold"}}}, {{{"phase", "hot"}}, "stress"}},
      .needs = Capabilities::of<UnitTest>(),
      .metrics = metrics,
      .labels = {{"phase", {"cold", "hot", "burn", "after-burn"}}, {"mark", {"wrong", "unreached"}}},
      .knobs = {{.name = "passes",
                 .type = Knob::Type::Integer,
                 .help = "Passes in each screen; one takes about 70 ms on an H100",
                 .defaults = {"7", "60", "300"},
                 .min = 1,
                 .max = 1e7,
                 .at_preflight = "1"},
                seed_knob("Seed of the first pass"),
                {"duration",
                 Knob::Type::Duration,
                 "Length of a burn at full power, between two screens; 0 is none",
                 {"0s"},
                 0,
                 30 * 86400}},
      .estimate =
          [](const Settings& settings, int) {
            return 0.1 + seconds_per_pass * settings.integer("passes") + settings.seconds("duration");
          },
      .on_device = [](Context& context) { Screening(context).run(); }};
}

}  // namespace assay::checks::silicon
