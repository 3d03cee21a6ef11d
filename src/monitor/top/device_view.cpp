#include "monitor/top/device_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "monitor/top/graphs.hpp"
#include "monitor/top/health_view.hpp"
#include "os/clock.hpp"

namespace assay::top {
namespace {

using enum Sensor;
using monitor::DeviceState;

struct Remark {
  std::string text;
  Tone tone;
};

/// The most serious problem comes first.
std::vector<Remark> remarks_on(const DeviceState& device) {
  std::vector<Remark> all;
  if (!device.live()) all.push_back({upper(monitor::condition_names[device.condition]), Tone::Bad});
  for (const monitor::FaultCount& fault : device.faults) {
    all.push_back({fault.event.name + (fault.count > 1 ? " x" + whole_text(fault.count) : ""),
                   fault.event.fault_class == FaultClass::Hardware ? Tone::Bad : Tone::Warn});
  }
  if (device[Alarm] > 0)
    all.push_back({"alarm " + whole_text(device[Alarm]), device[Alarm] > 1 ? Tone::Bad : Tone::Warn});
  if (device[EccDouble] > 0) all.push_back({whole_text(device[EccDouble], " double-bit"), Tone::Bad});
  if (device[RemapFailed] > 0) all.push_back({"remap failed", Tone::Bad});
  for (const auto& [sensor, words] : {std::pair{RecoveryAction, "needs recovery"},
                                      {SramThresholdExceeded, "SRAM threshold"},
                                      {Unrepairable, "unrepairable"},
                                      {RepairPending, "repair pending"},
                                      {FabricFaults, "fabric fault"},
                                      {HostLinksDown, "C2C down"}}) {
    if (device[sensor] > 0) all.push_back({words, Tone::Bad});
  }
  if (device[RemapPending] > 0) all.push_back({"remap pending", Tone::Warn});
  if (device[EccSingle] > 0) all.push_back({whole_text(device[EccSingle], " single-bit"), Tone::Warn});
  if (device.link_errors() > 0) all.push_back({whole_text(device.link_errors(), " link errors"), Tone::Warn});
  const std::vector<std::string> slowdowns = device.slowdowns();
  for (auto name = slowdowns.rbegin(); name != slowdowns.rend(); ++name) {
    const bool grave = name->starts_with("hardware") || *name == clock_event::power_brake.name;
    all.push_back({replace_all(*name, "_", " "), grave ? Tone::Bad : Tone::Warn});
  }
  std::stable_partition(all.begin(), all.end(), [](const Remark& each) { return each.tone == Tone::Bad; });
  if (!device.partitions.empty()) all.push_back({fmt::format("{} partitions", device.partitions.size()), Tone::Plain});
  return all;
}

/// The rules that the device does not pass stand in where its readings show nothing as grave.
std::vector<Remark> with_findings(std::vector<Remark> remarks, const Node& node, const DeviceState& device) {
  if (!node.health || (!remarks.empty() && remarks.front().tone == Tone::Bad)) return remarks;
  std::vector<Remark> found;
  for (const Finding& each : node.health->findings) {
    if (each.subject == device.info.subject && !monitor::is_unread(each) &&
        (each.status != Status::Warn || remarks.empty()))
      found.push_back({each.rule, tone_of_finding(each)});
  }
  remarks.insert(remarks.begin(), found.begin(), found.end());
  return remarks;
}

/// Problems that would reach past `last_column` are only counted.
void add_status(Line& line, const Node& node, const DeviceState& device, int last_column = 1000) {
  const std::vector<Remark> remarks = with_findings(remarks_on(device), node, device);
  for (std::size_t i = 0; i < remarks.size(); ++i) {
    const int count_width = i + 1 < remarks.size() ? 3 : 0;
    if (i > 0 && line.width + 2 + std::ssize(remarks[i].text) + count_width > last_column) {
      line.add(fmt::format(" +{}", remarks.size() - i), remarks[i].tone);
      return;
    }
    line.add(i == 0 ? "" : ", ").add(remarks[i].text, remarks[i].tone);
  }
  if (remarks.empty() && device[Utilization] == 0) line.add("idle", Tone::Dim);
}

Tone heat_of(const DeviceState& device) {
  const double headroom = device[SlowdownTemperature].value_or(90) - device[Temperature].value_or(0);
  return headroom <= 5 ? Tone::Bad : headroom <= 12 ? Tone::Warn : Tone::Plain;
}

std::string pair_text(Figure first, Figure second) {
  return first || second ? bytes_text(first) + "/" + bytes_text(second) : "N/A";
}

std::string link_text(const DeviceState& device) {
  const auto rate = device.link_rate();
  return rate ? pair_text(rate->out, rate->in) : "N/A";
}

std::string short_model(const DeviceState& device) {
  const std::string& model = device.info.model;
  return model.substr(model.starts_with("NVIDIA ") ? 7 : 0);
}

struct Column {
  const char* title;
  int width, from_columns;  ///< it is shown on screens at least that wide
  std::string (*text)(const DeviceState&, const EngineActivity&);
};

const std::array<Column, 7> further_columns{
    {{"TENSOR", 6, 0, [](const DeviceState&, const EngineActivity& engines) { return percent_text(engines.tensor); }},
     {"SM", 4, 100, [](const DeviceState&, const EngineActivity& engines) { return percent_text(engines.cores); }},
     {"DRAM", 4, 100, [](const DeviceState&, const EngineActivity& engines) { return percent_text(engines.memory); }},
     {"MHz", 4, 90, [](const DeviceState& device, const EngineActivity&) { return whole_text(device[CoreClock]); }},
     {"FAN", 4, 90, [](const DeviceState& device, const EngineActivity&) { return percent_text(device[FanSpeed]); }},
     {"PCIe out/in", 11, 120,
      [](const DeviceState&, const EngineActivity& engines) { return pair_text(engines.pcie_out, engines.pcie_in); }},
     {"LINK out/in", 11, 132, [](const DeviceState& device, const EngineActivity&) { return link_text(device); }}}};

std::string text_of(const Column& column, const DeviceState& device) { return column.text(device, device.activity()); }

Line host_line(const monitor::HostState& host, int bar, bool ascii) {
  const auto& memory = host.usage.memory;
  const Figure total = memory ? Figure(memory->total) : std::nullopt;
  const Figure used = memory ? Figure(memory->total - memory->available) : std::nullopt;
  Line line;
  line.left("host", 5, Tone::Heading)
      .left(host.usage.load ? fmt::format("load {:.2f}", host.usage.load->front()) : "", 15);
  add_bar(line, percent_of(used, total), bar, ascii);
  line.right(pair_text(used, total), 11).add(" ");
  add_bar(line, host.cpu_percent, bar, ascii);
  line.right(percent_text(host.cpu_percent), 4).add("CPU", Tone::Dim);
  return line;
}

}  // namespace

Line title_line(const Node& node, const monitor::Snapshot& snapshot, const Display& display) {
  std::vector<std::string> models, parts;
  for (const DeviceState& device : snapshot.devices) {
    if (!device.info.model.empty() && !is_among(short_model(device), models)) models.push_back(short_model(device));
  }
  if (!models.empty()) parts.push_back(fmt::format("{} x {}", snapshot.devices.size(), join(models, ", ")));
  for (const auto& [name, version] : snapshot.driver)
    parts.insert(name == "driver" ? parts.begin() + (models.empty() ? 0 : 1) : parts.end(),
                 fmt::format("{} {}", name, version));
  Line line;
  line.add(node.simulated ? "SIMULATED  " : "", Tone::Bad).add(node.name + "  ", Tone::Heading).add(join(parts, "  "));
  if (line.width + 14 <= display.columns)
    line.pad_to(display.columns - 12).add(utc_timestamp().substr(11, 8) + " UTC", Tone::Dim);
  return line;
}

Page device_table(const Node& node, const monitor::Snapshot& snapshot, const Display& display) {
  std::vector<const Column*> columns;
  int fixed = 42 + 18;  // what is always shown, and the least room for the status
  for (const Column& column : further_columns) {
    const bool any = std::any_of(snapshot.devices.begin(), snapshot.devices.end(),
                                 [&](const DeviceState& device) { return text_of(column, device) != "N/A"; });
    if (any && display.columns >= column.from_columns) fixed += columns.emplace_back(&column)->width + 1;
  }
  const int bar = std::clamp((display.columns - fixed) / (display.columns > 100 ? 3 : 2), 4, 30);
  Page page(1);
  page[0].highlighted = true;
  page[0].left("", 5).right("TEMP", 4).right("POWER", 9).add(" ").left("MEMORY", bar + 13).left("UTILISATION", bar + 5);
  for (const Column* column : columns) page[0].right(column->title, column->width);
  page[0].add(" STATUS");
  for (const DeviceState& device : snapshot.devices) {
    Line& line = page.emplace_back();
    line.left(device.info.subject, 5, Tone::Heading).right(whole_text(device[Temperature], "C"), 4, heat_of(device));
    line.right(whole_text(device[AveragePower], device[PowerLimit] ? "/" + whole_text(device[PowerLimit], "W") : "W"),
               9);
    add_bar(line.add(" "), percent_of(device[MemoryUsed], device[MemoryTotal]), bar, display.ascii);
    line.right(pair_text(device[MemoryUsed], device[MemoryTotal]), 11).add(" ");
    add_bar(line, device[Utilization], bar, display.ascii);
    line.right(percent_text(device[Utilization]), 4);
    for (const Column* column : columns) line.right(text_of(*column, device), column->width);
    add_status(line.add(" "), node, device, display.columns);
  }
  if (!snapshot.no_driver.empty()) page.emplace_back().add(snapshot.no_driver.text(), Tone::Bad);
  page.push_back(host_line(snapshot.host, bar, display.ascii));
  page.push_back(node.health ? verdict_line(*node.health, display)
                             : Line().left("node", 5, Tone::Heading).add("not judged; add --judge", Tone::Dim));
  return page;
}

Page device_remarks(const monitor::Snapshot& snapshot) {
  Page page;
  for (const DeviceState& device : snapshot.devices) {
    if (!device.live()) page.emplace_back().left(device.info.subject, 5).add(device.reason.text(), Tone::Bad);
    if (remarks_on(device).size() > 1) add_status(page.emplace_back().left(device.info.subject, 5), {}, device);
    for (const Partition& part : device.partitions) {
      page.emplace_back()
          .left(device.info.subject, 5)
          .add(fmt::format("partition {}  {}  {}", part.id, pair_text(part.memory_used, part.memory_total), part.name));
    }
  }
  return page;
}

Line field_line(std::string_view name, std::string_view value, Tone tone) {
  return Line().left(name, 12, Tone::Heading).add(value, tone);
}

Page device_detail(const Node& node, const DeviceState& device) {
  const auto whole = [&](Sensor sensor, std::string_view unit = "") { return whole_text(device[sensor], unit); };
  const EngineActivity engines = device.activity();
  const auto up =
      std::count_if(device.links.begin(), device.links.end(), [](auto& link) { return link.up.value == 1; });
  Page page{field_line(device.info.subject, fmt::format("{}, {}", device.info.model, device.info.pci_address)),
            field_line("", fmt::format("{}, serial {}", device.info.uuid, device.info.serial)),
            field_line("Status", ""),
            field_line("Temperature", fmt::format("{}, memory {}, slows down at {}; fan {}", whole(Temperature, " C"),
                                                  whole(MemoryTemperature, " C"), whole(SlowdownTemperature, " C"),
                                                  whole(FanSpeed, "%"))),
            field_line("Power", fmt::format("{} of {}", whole(AveragePower, " W"), whole(PowerLimit, " W"))),
            field_line("Clocks", fmt::format("cores {} of {}, memory {}", whole(CoreClock), whole(MaxCoreClock, " MHz"),
                                             whole(MemoryClock, " MHz"))),
            field_line("Memory", fmt::format("{}, busy {}", pair_text(device[MemoryUsed], device[MemoryTotal]),
                                             whole(MemoryUtilization, "%"))),
            field_line("Activity",
                       fmt::format("SM {}, tensor {}, DRAM {}, encoder {}, decoder {}", percent_text(engines.cores),
                                   percent_text(engines.tensor), percent_text(engines.memory),
                                   whole(EncoderUtilization, "%"), whole(DecoderUtilization, "%"))),
            field_line("PCIe",
                       fmt::format("generation {} x{}, out/in {} a second, {} replays", whole(PcieGeneration),
                                   whole(PcieWidth), pair_text(engines.pcie_out, engines.pcie_in), whole(PcieReplays))),
            field_line("Links", device.links.empty()
                                    ? "N/A"
                                    : fmt::format("{} of {} up, out/in {} a second, {} errors", up, device.links.size(),
                                                  link_text(device), whole_text(device.link_errors()))),
            field_line("ECC", fmt::format("{} single-bit, {} double-bit; ever {} and {}", whole(EccSingle),
                                          whole(EccDouble), whole(EccSingleLifetime), whole(EccDoubleLifetime))),
            field_line("Remapped", fmt::format("{} rows after single-bit errors, {} after double-bit",
                                               whole(RemappedCorrectable), whole(RemappedUncorrectable)))};
  add_status(page[2], node, device);
  if (!device.live()) page[2].add(": " + device.reason.text(), Tone::Bad);
  for (std::size_t i = 0; i < clock_event::slowdowns.size(); ++i) {
    if (const double seconds = device.totals.slowdown_seconds[i]; seconds > 0)
      page.push_back(field_line(
          "Held back",
          fmt::format("by {} for {}", replace_all(clock_event::slowdowns[i].name, "_", " "), clock_text(seconds))));
  }
  for (const monitor::FaultCount& fault : device.faults)
    page.push_back(field_line(
        fault.event.name, fmt::format("{}: {}", utc_timestamp(fault.last), fault.event.meaning.text()), Tone::Warn));
  if (!device.faults_unseen.empty()) page.push_back(field_line("Errors", device.faults_unseen.text(), Tone::Warn));
  for (const Partition& part : device.partitions)
    page.push_back(field_line(fmt::format("Partition {}", part.id),
                              fmt::format("{}  {}", pair_text(part.memory_used, part.memory_total), part.name)));
  return page;
}

}  // namespace assay::top
