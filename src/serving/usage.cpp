#include "serving/usage.hpp"

#include <algorithm>

namespace assay::serving {
namespace {

Message doubt_output(const Answer& answer, int max_tokens) {
  const int tokens = answer.tokens();
  // Some servers leave reasoning out of the limit, and some end a step that has passed it. One that ignores the limit
  // has the chunks to show for it.
  if (tokens - answer.reasoning_tokens.value_or(0) > std::max(max_tokens, answer.chunks) + most_tokens_a_step ||
      answer.reasoning_tokens > tokens)
    return phrase("it counts {} output tokens, where {} were asked for and {} chunks came", tokens, max_tokens,
                  answer.chunks);
  // A gateway may cut a token's text in two, and chunks without text may only keep the connection open.
  const auto with_text = std::min<std::size_t>(answer.chunks, answer.text_bytes / 2);
  if (with_text > 2 * static_cast<std::size_t>(tokens) + most_tokens_a_step)
    return phrase("it counts {} output tokens, where {} chunks came", tokens, answer.chunks);
  return {};
}

// More tokens than chunks are usual under speculative decoding, so the server's word, or the text, must say more.
int hidden_tokens_of(const Answer& answer) {
  const int tokens = answer.tokens(), beyond_chunks = tokens - answer.chunks;
  if (answer.chunks == 0 || beyond_chunks <= 0) return 0;
  if (answer.reasoning_tokens > 0 && !answer.reasoning_streamed)
    return std::min(*answer.reasoning_tokens, beyond_chunks);
  if (answer.chunks < 2 || beyond_chunks <= std::max(most_tokens_a_step, tokens / 10)) return 0;

  const auto bytes = static_cast<double>(answer.text_bytes);
  const double gap = (answer.last_token - answer.first_token) / (answer.chunks - 1);
  // Text has about four bytes a token. Tokens that were made before the first chunk took their time.
  const bool made_first = bytes < 3.0 * tokens && answer.first_token - answer.started >= 0.5 * beyond_chunks * gap;
  // Special tokens have no text, but then most chunks are empty.
  const bool have_no_room = bytes < 0.5 * tokens && bytes >= answer.chunks;
  return made_first || have_no_room ? beyond_chunks : 0;
}

}  // namespace

void check_usage(Answer& answer, int max_tokens, std::optional<std::int64_t> most_input_tokens) {
  if (answer.input_tokens && most_input_tokens && *answer.input_tokens > *most_input_tokens) {
    answer.false_count =
        phrase("it counts {} input tokens, where there can be {} at most", *answer.input_tokens, *most_input_tokens);
    answer.input_tokens.reset();
    answer.cached_tokens.reset();
  }
  if (answer.input_tokens && answer.cached_tokens > answer.input_tokens) {
    answer.false_count =
        phrase("it counts {} cached tokens in a prompt of {}", *answer.cached_tokens, *answer.input_tokens);
    answer.cached_tokens.reset();
  }
  if (const Message doubt = doubt_output(answer, max_tokens); answer.output_tokens && !doubt.empty()) {
    answer.false_count = doubt;
    answer.output_tokens.reset();
  }
  answer.hidden_tokens = hidden_tokens_of(answer);
}

}  // namespace assay::serving
