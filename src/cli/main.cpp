#include <cstdio>

#include "cli/command.hpp"
#include "core/report.hpp"
#include "core/text.hpp"

int main(int argc, char** argv) {
  using namespace assay;
  try {
    return run_command_line(program_command(), argc, argv);
  } catch (const InputError& error) {
    std::fprintf(stderr, "assay: %s\n", printable(error.what()).c_str());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay failed, which says nothing about the hardware: %s\n", printable(error.what()).c_str());
    return exit_code(Verdict::Incomplete);
  }
}
