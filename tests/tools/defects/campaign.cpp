#include "tools/defects/campaign.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "base/embedded.hpp"
#include "device/unit_tally.hpp"
#include "tools/defects/gemm_loop_arguments.hpp"
#include "vendors/nvidia/silicon/screen_load.hpp"

namespace assay {
std::vector<EmbeddedFile> gemm_loop_images();
}

namespace assay::defects {
namespace {

using nvidia::silicon::Module;

std::set<std::size_t> targets_of(const std::vector<Defect>& defects) {
  std::set<std::size_t> all;
  for (const Defect& defect : defects) all.insert(defect.target);
  return all;
}

/// `in_batches` places the defects on random SMs, and calls `run` for each batch.
void in_batches(nvidia::Gpu& gpu, std::vector<Defect> defects,
                const std::function<void(std::span<const Defect>)>& run) {
  std::vector<int> sms(gpu.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  std::iota(sms.begin(), sms.end(), 0);
  std::mt19937 random;
  for (std::size_t first = 0, most = sms.size() * 2 / 3; first < defects.size(); first += most) {
    const std::span batch(defects.data() + first, std::min(most, defects.size() - first));
    std::shuffle(sms.begin(), sms.end(), random);
    for (std::size_t at = 0; at < batch.size(); ++at) batch[at].sm = sms[at];
    run(batch);
  }
}

void score(std::span<const Defect> batch, const DefectTable& table, const UnitTally& tally, Campaign& campaign) {
  std::map<int, std::vector<UnitFault>> by_sm;
  for (const UnitFault& fault : tally.faults()) by_sm[fault.sm.value_or(-1)].push_back(fault);
  for (const Defect& defect : batch) {
    const std::vector<UnitFault> faults = std::move(by_sm[defect.sm]);
    by_sm.erase(defect.sm);
    const bool named = faults.size() == 1 && tally.kinds()[faults[0].kind].name == targets()[defect.target].kind;
    campaign.trials.push_back({defect, table.at(defect.sm).fired != 0, !faults.empty(), named,
                               named && faults[0].lanes == 1U << defect.lane});
  }
  campaign.healthy_sms_blamed += static_cast<int>(by_sm.size());
}

/// GemmLoop repeats an FP32 and a BF16 product.
class GemmLoop {
 public:
  GemmLoop(nvidia::Gpu& gpu, const char* image)
      : module_(gpu, image),
        inputs_(gpu.allocate(2 * matrix_bytes)),
        first_(gpu.allocate(2 * matrix_bytes)),
        wrong_(gpu.allocate(sizeof(Wrong))),
        wrong_on_host_(gpu.allocate_pinned(sizeof(Wrong))) {
    module_.launch("fill_inputs", 2 * gemm_size * gemm_size / gemm_threads, gemm_threads, 0, arguments(true));
    run(1, true);
  }

  using Lanes = std::array<std::uint32_t, lanes_per_warp>;
  using Wrong = std::array<Lanes, most_sms>;

  const Wrong& run(int pairs, bool is_first = false) {
    nvidia::Gpu& gpu = module_.gpu();
    gpu.clear({wrong_.get(), sizeof(Wrong)});
    for (int pair = 0; pair < pairs; ++pair) {
      for (const char* kernel : {"multiply_fp32", "multiply_bf16"})
        module_.launch(kernel, gemm_blocks, gemm_threads, 0, arguments(is_first));
    }
    gpu.copy(nvidia::address_of(wrong_on_host_), {wrong_.get(), sizeof(Wrong)});
    gpu.synchronize();
    return *static_cast<const Wrong*>(wrong_on_host_.get());
  }

  const Module& module() const { return module_; }

 private:
  static constexpr Word matrix_bytes = Word{4} * gemm_size * gemm_size;

  GemmArguments arguments(bool is_first) const { return {inputs_.get(), first_.get(), wrong_.get(), is_first}; }

  Module module_;
  nvidia::DeviceMemory inputs_, first_, wrong_;
  nvidia::PinnedMemory wrong_on_host_;
};

int pairs_in(nvidia::Gpu& gpu, double seconds) {
  constexpr int timed_pairs = 20;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a fat binary holds its own length
  GemmLoop loop(gpu, gemm_loop_images().at(0).content.data());
  const nvidia::Event start = gpu.create_event(), end = gpu.create_event();
  gpu.record(start);
  loop.run(timed_pairs);
  gpu.record(end);
  gpu.synchronize();
  return 1 + static_cast<int>(timed_pairs * seconds / gpu.seconds_between(start, end));
}

}  // namespace

Campaign try_on_screen(nvidia::Gpu& gpu, std::string_view image, const std::vector<Defect>& defects, int passes,
                       Word seed) {
  const std::string ptx = ptx_for(gpu, image);
  // Logic and multiplications are most of the kernel. Their defects get a module apart, so that the other is fast.
  std::vector<Defect> groups[2];
  for (const Defect& defect : defects)
    groups[defect.target == target_named("logic") || defect.target == target_named("int-multiply") ? 1 : 0].push_back(
        defect);
  Campaign campaign;
  for (const std::vector<Defect>& group : groups) {
    if (group.empty()) continue;
    nvidia::silicon::ScreenLoad load(gpu, inject(ptx, targets_of(group)).ptx.c_str());
    LiveDefects live(load.module());
    in_batches(gpu, group, [&](std::span<const Defect> batch) {
      live.set(batch);
      UnitTally tally(load.kinds(), load.sms());
      run_passes(load, seed, tally, [&](const UnitPass& /*pass*/) { return tally.passes() + 1 < passes; });
      seed += passes;
      score(batch, live.read(), tally, campaign);
    });
  }
  return campaign;
}

Campaign try_on_gemm_loop(nvidia::Gpu& gpu, const std::vector<Defect>& defects, double seconds) {
  const int pairs = pairs_in(gpu, seconds);
  const Injected injected = inject(ptx_for(gpu, gemm_loop_images().at(0).content), targets_of(defects));
  Campaign campaign;
  std::vector<Defect> present;
  for (const Defect& defect : defects) {
    if (injected.targets_found.contains(defect.target)) {
      present.push_back(defect);
    } else {
      campaign.trials.push_back({defect});
    }
  }
  GemmLoop loop(gpu, injected.ptx.c_str());
  LiveDefects live(loop.module());
  in_batches(gpu, present, [&](std::span<const Defect> batch) {
    live.set(batch);
    GemmLoop::Wrong wrong = loop.run(pairs);
    const DefectTable& table = live.read();
    for (const Defect& defect : batch)
      campaign.trials.push_back(
          {defect, table.at(defect.sm).fired != 0, std::exchange(wrong.at(defect.sm), {}) != GemmLoop::Lanes{}});
    campaign.healthy_sms_blamed +=
        static_cast<int>(most_sms - std::count(wrong.begin(), wrong.end(), GemmLoop::Lanes{}));
  });
  return campaign;
}

}  // namespace assay::defects
