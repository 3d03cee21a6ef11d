#pragma once

namespace assay {

/// Gives back the memory of those pages of the loaded libraries' variables that hold only zeros; they read as zeros
/// again. NVML clears 13 MB of tables at its start, and uses little of them. It does nothing while another thread runs.
void release_blank_pages();

}  // namespace assay
