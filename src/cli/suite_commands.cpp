#include "cli/command.hpp"

namespace assay {

std::vector<Command> suite_commands() { return {}; }

}  // namespace assay
