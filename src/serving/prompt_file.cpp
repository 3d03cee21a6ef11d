#include "serving/prompt_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/count.hpp"
#include "base/error.hpp"
#include "base/json_nesting.hpp"
#include "base/lines.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "codec/digest.hpp"
#include "codec/json.hpp"
#include "os/files.hpp"
#include "serving/schedule.hpp"

namespace assay::serving {
namespace {

constexpr double longest_trace_seconds = 31 * 86400;

bool is_text(const Json& value) { return value.is_string() && !value.get_ref<const std::string&>().empty(); }

bool is_list_of(const Json& value, bool (*fits)(const Json&)) {
  return value.is_array() && std::all_of(value.begin(), value.end(), fits);
}

bool is_whole(const Json& value) { return value.is_number_unsigned(); }

void find_secrets(const Json& value, bool is_secret, std::set<std::string>& secrets) {
  if (value.is_string() && is_secret) secrets.insert(value.get<std::string>());
  if (!value.is_structured()) return;
  for (const auto& [name, inner] : value.items()) {
    find_secrets(inner,
                 is_secret || matches_any(name, {"*key", "*token", "*secret*", "*passw*", "auth*", "*signature",
                                                 "*cookie", "*credential*"}),
                 secrets);
  }
}

/// LineReader takes the keys that it knows out of a line, in any letter case, so that the rest can be told.
class LineReader {
 public:
  LineReader(std::string_view line, const SweepPlan& plan) : plan_(plan) {
    if (constexpr std::size_t longest = 128 * MiB; line.size() > longest)
      throw InputError("the line is longer than " + format_size(longest));
    Json object = Json::parse(line, refuse_deep_json, false);
    if (!object.is_object()) {
      throw InputError(fmt::format(
          "{}; write one object a line, like {}",
          trim(line).starts_with('[') ? "a JSON array"
          : object.is_discarded()     ? "not valid JSON in UTF-8"
                                      : "not a JSON object",
          plan.trace ? R"({"timestamp": 0, "input_length": 200, "output_length": 50})" : R"({"prompt": "Hello"})"));
    }
    for (auto entry = object.begin(); entry != object.end(); ++entry) {
      if (!entry.value().is_null()) members_.emplace(lower(trim(entry.key())), std::move(entry.value()));
    }
  }

  StoredPrompt read(PromptFile& file) {
    for (const char* key : {"max_tokens", "max_completion_tokens", "output_length", "output_tokens"}) {
      if (const auto count = take_count(key)) stored_.max_tokens = count;
    }
    if (plan_.trace) read_time();
    const bool has_words = members_.contains("prompt") || members_.contains("messages") || members_.contains("turns");
    plan_.trace && !has_words ? read_length() : read_words();
    read_fields(file.secrets);
    for (const auto& member : members_) {
      if (file.unsent_keys.size() < 10) file.unsent_keys.insert(printable(member.first.substr(0, 40)));
    }
    return std::move(stored_);
  }

 private:
  Json take(const std::string& key) {
    auto found = members_.extract(key);
    return found ? std::move(found.mapped()) : Json();
  }

  template <class Parse>
  auto take_number(const char* key, const Parse& parse) -> std::optional<decltype(parse(""))> {
    const Json value = take(key);
    if (value.is_null()) return std::nullopt;
    try {
      return parse(value.is_string() ? value.get<std::string>() : value.dump());
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", key, error.what()));
    }
  }

  std::optional<int> take_count(const char* key) {
    return take_number(key, [](const std::string& text) { return parse_count(text, 1, longest_text); });
  }

  void read_time() {
    const auto milliseconds = take_number("timestamp", [](const std::string& text) { return parse_number(text); });
    if (!milliseconds) throw InputError("there is no 'timestamp', in milliseconds");
    stored_.at = *milliseconds / 1000;
  }

  void read_length() {
    stored_.input_tokens = take_count("input_length");
    if (!stored_.input_tokens) throw InputError("there is no 'input_length', 'prompt' or 'messages'");
    const Json blocks = take("hash_ids");
    if (blocks.is_null()) return;
    if (!is_list_of(blocks, is_whole)) throw InputError("'hash_ids' must be a list of whole numbers");
    stored_.blocks = blocks.get<std::vector<std::uint64_t>>();
    if ((std::ssize(stored_.blocks) - 1) * plan_.trace_block > *stored_.input_tokens) {
      throw InputError(fmt::format("{} blocks of {} tokens are too many for {} tokens; give --trace-block-size",
                                   stored_.blocks.size(), plan_.trace_block, *stored_.input_tokens));
    }
  }

  void read_words() {
    Json prompt = take("prompt");
    const Json messages = take("messages");
    const bool chat = plan_.api == Api::Chat, is_chat = messages.is_array() && !messages.empty();
    if (prompt.is_null() && !is_chat && members_.contains("turns")) {
      const Json turns = take("turns");
      if (turns.empty() || !is_list_of(turns, is_text)) throw InputError("'turns' must be a list of texts");
      if (!chat) throw InputError("'turns' need --api chat");
      prompt = turns.front();
      for (std::size_t i = 1; i < turns.size(); ++i) stored_.later_turns.push_back(turns[i].dump());
    }
    const bool is_ids = !prompt.empty() && is_list_of(prompt, is_whole);
    if (!chat && (is_text(prompt) || is_ids)) {
      stored_.member = "\"prompt\":" + prompt.dump();
      if (is_ids) stored_.input_tokens = static_cast<int>(prompt.size());
    } else if (chat && (is_chat || is_text(prompt))) {
      stored_.member =
          "\"messages\":" + (is_chat ? messages : Json::array({{{"role", "user"}, {"content", prompt}}})).dump();
      stored_.has_media = is_chat && std::any_of(messages.begin(), messages.end(), [](const Json& message) {
                            return message.contains("content") && message["content"].is_array();
                          });
    } else {
      throw InputError(is_chat  ? "'messages' need --api chat"
                       : is_ids ? "token ids need --api completions"
                       : members_.contains("input_length")
                           ? "there is no 'prompt'; give a trace to --trace"
                           : "there is no 'prompt' with text or token ids, and no 'messages'");
    }
  }

  void read_fields(std::set<std::string>& secrets) {
    Json own = take("extra_body");
    if (own.is_null()) own = Json::object();
    if (!own.is_object()) throw InputError("'extra_body' must be a JSON object");
    for (auto field = own.begin(); field != own.end(); ++field) refuse_own_field(field.key());
    find_secrets(own, false, secrets);
    for (const std::string& name : answer_fields()) {
      if (members_.contains(name)) own[name] = take(name);
    }
    if (!own.empty()) stored_.fields = plan_.shape.fields(plan_.ignore_eos, own.dump());
  }

  const SweepPlan& plan_;
  std::map<std::string, Json> members_;
  StoredPrompt stored_;
};

void put_in_time_order(std::vector<StoredPrompt>& trace, const std::string& file) {
  std::stable_sort(trace.begin(), trace.end(),
                   [](const StoredPrompt& a, const StoredPrompt& b) { return a.at < b.at; });
  const double first = trace.front().at;
  for (StoredPrompt& each : trace) each.at -= first;
  if (trace.back().at > longest_trace_seconds)
    throw InputError(file + " spans more than 31 days; its timestamps must be in milliseconds");
}

void require_enough(std::size_t count, const SweepPlan& plan) {
  std::size_t needed = 0;
  for (const Group& group : plan.groups) {
    needed += plan.warmups;
    for (const Setting& setting : settings_in(group, plan)) needed += fewest_prompts(plan, setting);
  }
  if (count >= needed) return;
  throw InputError(fmt::format(
      "{} holds {} prompts, but the sweep needs {}; add more, or pass --repeat-prompts and let a prefix cache help",
      plan.prompt_file, count, needed));
}

}  // namespace

PromptFile read_prompts(const SweepPlan& plan) {
  PromptFile file;
  if (plan.prompt_file.empty()) return file;
  const std::string text = read_text_file(plan.prompt_file, GiB);
  file.digest = digest_of_text(text);
  for_each_line(text, plan.prompt_file, [&](std::string_view line) {
    if (!trim(line).empty()) file.prompts.push_back(LineReader(line, plan).read(file));
  });
  if (file.prompts.empty()) throw InputError(plan.prompt_file + " holds no prompt");
  if (plan.trace) put_in_time_order(file.prompts, plan.prompt_file);
  if (!plan.trace && !plan.repeat_prompts) require_enough(file.prompts.size(), plan);
  return file;
}

}  // namespace assay::serving
