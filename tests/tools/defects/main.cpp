// For bench/silicon_defects.py: plants defects in the PTX of the screen, and prints what became of each.

#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "base/text.hpp"
#include "base/units.hpp"
#include "device/unit_tally.hpp"
#include "tools/defects/campaign.hpp"
#include "vendors/nvidia/nvidia_backend.hpp"
#include "vendors/nvidia/nvidia_device.hpp"
#include "vendors/nvidia/silicon/kind_table.hpp"
#include "vendors/nvidia/silicon/screen_load.hpp"

namespace {

using namespace assay;
using namespace assay::defects;

constexpr const char* usage =
    "usage: inject_defects screen COUNT ONE_IN[,ONE_IN...] SEED PASSES PROGRAM [lanes]\n"
    "       inject_defects gemm   COUNT ONE_IN[,ONE_IN...] SEED SECONDS\n"
    "       inject_defects plant  COUNT ONE_IN[,ONE_IN...] SEED PROGRAM\n"
    "       inject_defects slow   SM NANOSECONDS\n"
    "The kernels are those of PROGRAM, an assay of this version. `lanes` keeps the defects of all four schedulers.\n"
    "`plant` writes the copies PROGRAM.0, PROGRAM.1 and so on, each with one defect in its screen.";

void print(const Campaign& campaign) {
  fmt::print("kind\tone_in\ttrigger\teffect\tschedulers\tsm\tlane\tfired\tcaught\tnamed\tlane_named\n");
  for (const Trial& trial : campaign.trials)
    fmt::print("{}\t{:d}\t{:d}\t{:d}\t{:d}\n", describe(trial.defect), trial.fired, trial.caught, trial.named,
               trial.lane_named);
  if (campaign.healthy_sms_blamed > 0)
    throw std::runtime_error(fmt::format("{} SMs without a defect were blamed", campaign.healthy_sms_blamed));
}

std::string bytes_of(const std::string& program) {
  std::ifstream file(program, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// A fat binary starts with 8 bytes that mark it, and 8 with the length of the rest.
std::string_view screen_in(std::string_view program) {
  constexpr std::string_view mark("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  const std::size_t entry = program.find(".entry screen("), at = program.rfind(mark, entry);
  if (entry == std::string_view::npos || at == std::string_view::npos) throw InputError("the program holds no screen");
  std::uint64_t length = 0;
  std::memcpy(&length, &program[at + 8], sizeof length);
  return program.substr(at, 16 + length);
}

/// The driver takes PTX wherever it takes a fat binary, so the one is simply written over the other.
void plant(const nvidia::Gpu& gpu, std::vector<Defect> defects, const std::string& program) {
  const std::string original = bytes_of(program);
  const std::string_view image = screen_in(original);
  const auto at = static_cast<std::size_t>(image.data() - original.data());
  fmt::print("kind\tone_in\ttrigger\teffect\tschedulers\tsm\tlane\tprogram\n");
  for (std::size_t index = 0; index < defects.size(); ++index) {
    Defect& defect = defects[index];
    defect.sm = static_cast<int>(defect.salt % gpu.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    const std::string ptx = inject(ptx_for(gpu, image), {defect.target}, arm({&defect, 1})).ptx + '\0';
    if (ptx.size() > image.size()) continue;  // as with logic, which is most of the kernel
    const std::string copy = fmt::format("{}.{}", program, index);
    std::ofstream(copy, std::ios::binary) << std::string(original).replace(at, ptx.size(), ptx);
    std::filesystem::permissions(copy, std::filesystem::status(program).permissions());
    fmt::print("{}\t{}\n", describe(defect), copy);
  }
}

/// `slow_down` has one SM pause before each timed kind, and prints every SM's pace after a quick screen.
void slow_down(nvidia::Gpu& gpu, const Defect& defect) {
  const std::string ptx = ptx_for(gpu, nvidia::silicon::embedded_image("screen"));
  nvidia::silicon::ScreenLoad load(gpu, inject(ptx, {}, arm({&defect, 1})).ptx.c_str());
  UnitTally tally(load.kinds(), load.sms());
  run_passes(load, 0, tally, [](const UnitPass& pass) { return pass.seed < 6; });
  fmt::print("sm\tkind\tpercent_slower\n");
  for (const SmPace& pace : tally.paces())
    fmt::print("{}\t{}\t{:.2f}\n", pace.sm, load.kinds()[pace.kind].name, pace.percent_slower);
}

void run_campaign(nvidia::Gpu& gpu, const std::vector<std::string>& words) {
  std::vector<std::uint32_t> rates;
  for (const std::string& rate : split(words[3], ','))
    rates.push_back(static_cast<std::uint32_t>(std::max(1UL, std::stoul(rate))));
  if (rates.empty()) throw InputError(usage);
  const Word seed = std::stoull(words[4]);
  const int architecture = gpu.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 9 ? 90 : 80;
  std::vector<Defect> defects =
      draw_defects(nvidia::silicon::describe_kinds(architecture), std::stoul(words[2]), rates, seed);

  if (words.back() == "lanes") std::erase_if(defects, [](const Defect& each) { return each.schedulers != 0xf; });
  if (words[1] == "screen")
    print(try_on_screen(gpu, screen_in(bytes_of(words[6])), defects, std::stoi(words[5]), seed));
  if (words[1] == "gemm") print(try_on_gemm_loop(gpu, defects, std::stod(words[5])));
  if (words[1] == "plant") plant(gpu, defects, words[5]);
}

void run(const std::vector<std::string>& words) {
  const bool slow = words.size() == 4 && words[1] == "slow";
  const bool screen = words.size() > 6 && words[1] == "screen" && words.size() == (words.back() == "lanes" ? 8 : 7);
  if (!slow && !screen && !(words.size() == 6 && is_among(words[1], {"gemm", "plant"}))) throw InputError(usage);
  const std::unique_ptr<Backend> backend = nvidia::make_backend({});
  const std::unique_ptr<Device> device = backend->open(backend->describe_device(0));
  nvidia::Gpu& gpu = dynamic_cast<nvidia::NvidiaDevice&>(*device).gpu();
  if (!slow) return run_campaign(gpu, words);
  slow_down(gpu, {.sm = std::stoi(words[2]), .pause_ns = static_cast<std::uint32_t>(std::stoul(words[3]))});
}

}  // namespace

int main(int count, char** words) try {
  run({words, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
