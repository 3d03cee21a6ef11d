#include <fmt/core.h>

#include "core/fleet_report.hpp"
#include "core/text.hpp"
#include "render/fleet_views.hpp"
#include "render/render.hpp"
#include "render/views.hpp"

namespace assay {
namespace {

std::string problem_markdown(const Report& report, const Problem& problem) {
  std::string out = fmt::format("### {} {}\n\nRules: {}\n\n", upper(status_names[problem.status]),
                                escape_markdown(describe_subjects(report, problem.subjects)),
                                escape_markdown(join(problem.rules, ", ")));
  const char* what = problem.sources.empty() ? "Cause" : "Found";
  for (const std::string& message : problem.messages) out += fmt::format("- {}: {}\n", what, escape_markdown(message));
  for (const std::string& source : problem.sources) out += "- Source of the limit: " + escape_markdown(source) + "\n";
  if (!problem.note.empty()) out += "- Note: " + escape_markdown(problem.note) + "\n";
  if (!problem.action.empty()) out += "- Next: " + escape_markdown(problem.action) + "\n";
  // On one line that starts with a dollar sign, no command can close its fence.
  if (!problem.reproduce.empty()) out += "\n```console\n$ " + printable(problem.reproduce) + "\n```\n";
  return out + "\n";
}

}  // namespace

std::string render_markdown(const Report& report) {
  std::string out = fmt::format("# {}: {}\n\nRun: {}. Started {} with assay {}.\n\n", verdict_text(report),
                                escape_markdown(report.node), escape_markdown(run_summary(report)),
                                escape_markdown(report.started), escape_markdown(report.assay_version));
  for (const std::string& notice : notices(report)) out += "**" + escape_markdown(notice) + "**\n\n";
  const auto add = [&](const Table& table) { out += table.rows.empty() ? "" : to_markdown(table) + "\n"; };

  for (const Table& table : fleet_tables(report)) add(table);
  add(device_table(report));
  const std::vector<Problem> problems = problems_of(report);
  if (!problems.empty()) out += "## Problems\n\n";
  for (const Problem& problem : problems) out += problem_markdown(report, problem);
  add(coverage_table(report));
  add(settings_table(report));
  for (const Table& table : inventory_tables(report.inventory)) add(table);
  std::vector<const Measurement*> all;
  all.reserve(report.measurements.size());
  for (const Measurement& each : report.measurements) all.push_back(&each);
  if (is_fleet(report)) std::erase_if(all, [](const Measurement* each) { return each->subject != fleet_subject; });
  add(measurement_table(all));
  out.pop_back();
  return out;
}

}  // namespace assay
