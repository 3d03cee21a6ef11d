#include "cli/command.hpp"

namespace assay {

std::vector<Command> schedule_commands() { return {}; }

}  // namespace assay
