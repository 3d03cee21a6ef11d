#include "cli/command.hpp"

namespace assay {

std::vector<Command> fleet_commands() { return {}; }

}  // namespace assay
