#include "serving/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "serving/request_shape.hpp"

namespace assay::serving {
namespace {

bool mentions_any(const std::string& words, std::initializer_list<const char*> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](const char* part) { return contains(words, part); });
}

/// The first word that is a field of ours. A server may go on to repeat the whole request.
std::string first_field_in(std::string words) {
  std::replace_if(
      words.begin(), words.end(),
      [](char letter) {
        return !is_made_of({&letter, 1}, "_");
      },
      ' ');
  for (const std::string& word : split(words, ' ')) {
    if (is_among(word, answer_fields()) ||
        is_among(word, {"prompt", "ignore_eos", "stream_options", "max_tokens", "max_completion_tokens"}))
      return word;
  }
  return "";
}

Message advice_on_field(const std::string& words) {
  const std::string field = first_field_in(words);
  if (field == "prompt" && mentions_any(words, {"string", "variant", "type"}))
    return phrase("If the server takes no token ids, pass --text-prompts or --api chat.");
  if (field == "ignore_eos") return phrase("Pass --ignore-eos=false. Answers may then end early.");
  if (field.empty() || field == "prompt" || (field.starts_with("max_") && !contains(words, "max_completion_tokens"))) {
    return phrase("See the server's log. If it refuses a field, remove that with {}.",
                  R"(--extra-body '{"FIELD": null}')");
  }
  if (is_among(field, {"temperature", "top_p", "top_k", "min_p"}) || field.ends_with("_penalty")) {
    return phrase("Change the field {}, or leave out {} and remove it with {}.", field,
                  "--" + replace_all(field, "_", "-"), fmt::format(R"(--extra-body '{{"{}": null}}')", field));
  }
  return phrase("Change the field {}, or remove it with {}.", field,
                fmt::format(R"(--extra-body '{{"{}": null}}')", field));
}

}  // namespace

Message advice_for(int status, const std::string& message) {
  const std::string words = lower(message);
  if (rejects_own_text(message))
    return phrase("The server cannot parse text that its model wrote. Run it again, or use --prompts.");
  if (status == 401 || status == 403)
    return phrase("Set OPENAI_API_KEY to a key that the server accepts, or send what it wants with --header.");
  if (status == 404 && contains(words, "model"))
    return phrase("Give the name that the server knows to --served-model-name.");
  if (status < 400 || status == 404 || status == 405)
    return phrase("Check the port, --base-url, --endpoint and --api.");
  if (status == 429) return phrase("Lower the concurrency or --request-rate, or raise the server's limit.");
  if (mentions_any(words, {"context", "max_model_len", "too long", "longer than", "max_new_tokens` must be <="}) ||
      status == 413)
    return phrase("Lower -i or -o, or start the server with a longer context.");
  if (mentions_any(words, {"vocab", "invalid token"})) return phrase("Give the model's --vocab-size.");
  return status == 400 || status == 422 ? advice_on_field(words) : phrase("See the server's log.");
}

}  // namespace assay::serving
