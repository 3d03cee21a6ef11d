#include "core/text.hpp"

#include <fmt/core.h>

#include "render/fleet_views.hpp"
#include "render/plots.hpp"
#include "render/render.hpp"
#include "render/views.hpp"

namespace assay {
namespace {

std::string paint(const std::string& text, Status status, bool colour) {
  if (!colour) return text;
  return fmt::format("\x1b[1;{}m{}\x1b[0m", status == Status::Pass ? 32 : status == Status::Fail ? 31 : 33, text);
}

std::string first_few(std::vector<std::string> items, std::size_t most, std::string_view separator) {
  if (items.size() > most + 1) {
    const std::size_t more = items.size() - most;
    items.resize(most);
    items.push_back(fmt::format("and {} more", more));
  }
  for (std::string& item : items) item = printable(item);
  return join(items, separator);
}

std::string problem_text(const Report& report, const Problem& problem, bool colour) {
  std::string out = fmt::format("{} {}: {}\n  {}\n", paint(upper(status_names[problem.status]), problem.status, colour),
                                printable(describe_subjects(report, problem.subjects)),
                                first_few(problem.rules, 3, ", "), first_few(problem.messages, 3, "\n  "));
  for (const auto& [label, text] :
       {std::pair{"Note", &problem.note}, {"Next", &problem.action}, {"Run", &problem.reproduce}}) {
    if (!text->empty()) out += fmt::format("  {}: {}\n", label, printable(*text));
  }
  return out;
}

/// A bench run is about its own figures. Counts of nothing would only crowd them.
std::vector<const Measurement*> bench_measurements(const Report& report) {
  std::vector<const Measurement*> shown;
  for (const Measurement& each : report.measurements) {
    const bool own = !report.scope.imported.empty() ||
                     (!report.scope.checks.empty() && each.metric.starts_with(report.scope.checks.back().name + "."));
    if (is_among(each.metric, {"peer.bandwidth", "peer.latency"}) && each.reading.value &&
        !each.labels.contains("self_test"))
      continue;  // in the heat maps
    if (own && each.reading.applicable && each.reading.value != 0 && each.unit != "hash") shown.push_back(&each);
  }
  return shown;
}

std::string coverage_line(const Report& report, Coverage::Extent extent, std::string_view label) {
  std::vector<std::string> terms;
  for (const Coverage& term : report.coverage) {
    if (term.extent == extent) terms.push_back(printable(term.term));
  }
  return terms.empty() || report.scope.bench ? "" : fmt::format("{}: {}\n", label, join(terms, ", "));
}

}  // namespace

std::string render_text(const Report& report, bool colour) {
  const Verdict verdict = report.verdict();
  const Status tone = verdict == Verdict::Pass   ? Status::Pass
                      : verdict == Verdict::Fail ? Status::Fail
                                                 : Status::Missing;
  std::string out = fmt::format("{}  {}\n", paint(verdict_text(report), tone, colour), printable(run_summary(report)));
  for (const std::string& notice : notices(report)) out += printable(notice) + "\n";

  const Table table = report.scope.bench ? measurement_table(bench_measurements(report)) : device_table(report);
  if (!table.rows.empty()) out += "\n" + to_text(table);
  for (const Table& more : fleet_tables(report)) out += "\n" + to_text(more);
  if (report.scope.bench) out += jitter_histograms(report) + loss_curve(report);
  out += heat_maps(report, "peer.bandwidth", report.scope.bench ? 16 : 1, colour) +
         heat_maps(report, "peer.latency", report.scope.bench ? 2 : 0, colour);
  for (const Problem& problem : problems_of(report)) out += "\n" + problem_text(report, problem, colour);

  out += "\n" + coverage_line(report, Coverage::Extent::Partly, "Partly covered") +
         coverage_line(report, Coverage::Extent::NotCovered, "Not covered");
  return out + fmt::format("Findings: {} pass, {} warn, {} missing, {} fail\n", report.count(Status::Pass),
                           report.count(Status::Warn), report.count(Status::Missing), report.count(Status::Fail));
}

}  // namespace assay
