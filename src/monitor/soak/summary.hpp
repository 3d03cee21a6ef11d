#pragma once

#include "monitor/soak/journal.hpp"

namespace assay::soak {

/// The measurements of the soak so far, not yet judged. It reads the journal once, in memory that does not grow with
/// it.
Report summarize(Journal& journal);

}  // namespace assay::soak
