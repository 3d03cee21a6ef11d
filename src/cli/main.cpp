#include <cstdio>

#include "cli/command.hpp"
#include "core/report.hpp"
#include "core/text.hpp"

int main(int argc, char** argv) {
  using namespace assay;
  try {
    const Command program{
        .name = "assay",
        .help =
            "Tells whether a GPU node is fit for work. Exit codes: 0 PASS, 1 FAIL, 2 bad usage or input, 3 INCOMPLETE.",
        .subcommands = {accept_command(), fleet_command(), bench_command(), suite_command(), judge_command(),
                        report_command(), compare_command(), import_command(), top_command(), exporter_command(),
                        soak_command(), test_command(), run_command(), info_command(), doctor_command(),
                        list_command()}};
    return run_command_line(program, argc, argv);
  } catch (const InputError& error) {
    std::fprintf(stderr, "assay: %s\n", printable(error.what()).c_str());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay failed, which says nothing about the hardware: %s\n", printable(error.what()).c_str());
    return exit_code(Verdict::Incomplete);
  }
}
