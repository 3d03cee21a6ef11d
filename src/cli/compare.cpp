#include "fleet/compare.hpp"

#include "cli/output.hpp"
#include "cli/saved_reports.hpp"

namespace assay {
namespace {

int compare(const Arguments& arguments) {
  const Output output(arguments, {arguments.value("old"), arguments.value("new")});
  const Report before = read_report(arguments.value("old"));
  const Report report = fleet::compare(before, read_report(arguments.value("new")));
  return output.deliver({&report, 1});
}

}  // namespace

Command compare_command() {
  const Options two_reports{
      {"old", Option::Kind::Operand, "FILE", "A node's or a fleet's report, such as that of its acceptance"},
      {"new", Option::Kind::Operand, "FILE", "A later one"}};
  return {"compare", "Show what got worse between two reports, beyond noise", two_reports + output_options(), compare};
}

}  // namespace assay
