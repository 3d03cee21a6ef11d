#pragma once

#include <set>

#include "serving/plan.hpp"

namespace assay::serving {

/// StoredPrompt is a line of a prompt file or of a trace.
struct StoredPrompt {
  std::string member;  ///< as it stands in a request; empty where a trace gives only a length
  std::string fields;  ///< as RequestShape::fields gives them; empty where the line has none of its own
  std::vector<std::string> later_turns;  ///< the user's further messages, as JSON strings
  std::optional<int> input_tokens, max_tokens;
  bool has_media = false;  ///< so its size says nothing of its tokens

  double at = 0;                      ///< seconds after the trace's first request
  std::vector<std::uint64_t> blocks;  ///< equal numbers stand for equal parts of a trace's prompts
};

struct PromptFile {
  std::vector<StoredPrompt> prompts;  ///< a trace's are in the order of their times
  std::set<std::string> unsent_keys;  ///< the first few that are no field of a request
  std::set<std::string> secrets;      ///< the texts in `extra_body` under a name like "api_key"
  std::string digest;
};

/// Reads the plan's prompt file or trace, if it has one. Throws InputError with the line, also for too few prompts.
PromptFile read_prompts(const SweepPlan& plan);

}  // namespace assay::serving
