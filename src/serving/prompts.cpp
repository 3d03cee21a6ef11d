#include "serving/prompts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "codec/json.hpp"

namespace assay::serving {
namespace {

/// After a space, each is one token in the common tokenizers.
const std::vector<std::string>& common_words() {
  static const std::vector<std::string> words = split(
      "the of and to in is that for it as was with be by on not he this are or his from at which but have an had they "
      "you were their one all we can her has there been if more when will would who so no time people year way day man "
      "thing life child world school state family group country problem hand part place case week company system "
      "program question work number night point home water room mother area money story fact month lot right study "
      "book eye job word business issue side kind head house service friend father power hour game line end member law "
      "car city name team idea body back face level office door health person art war history party result change",
      ' ');
  return words;
}

std::string quoted_json(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The first word is fixed, because a word without a space before it may be several tokens.
std::string sentence_of(const std::vector<int>& words) {
  std::string text = "\"Continue";
  for (const int word : words) text.append(" ").append(common_words()[word]);
  return text + '"';
}

// Special tokens stand at either end of a vocabulary, and no common model has fewer than 32000 tokens.
int vocabulary_of(const Model& model) { return model.vocabulary.value_or(32000); }
int first_plain_id(const Model& model) { return std::min(1000, vocabulary_of(model) / 4); }

std::uint64_t fresh_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

}  // namespace

struct Prompts::Conversation {
  const Group& group;
  const StoredPrompt* line;  ///< null where the turns are random
  std::string member;        ///< all that was said so far
  std::optional<int> input_tokens;
  std::size_t turns_done = 0;
};

Prompts::Prompts(const SweepPlan& plan, const Model& model, const std::vector<StoredPrompt>& stored)
    : plan_(plan),
      model_(model),
      stored_(stored),
      fields_(plan.shape.fields(plan.ignore_eos)),
      random_(plan.seed.value_or(fresh_seed())),
      lengths_(plan.seed.value_or(0)),
      serial_(random_() >> 1),
      salt_(serial_) {}

std::optional<int> Prompts::left() const {
  if (stored_.empty() || plan_.repeat_prompts || plan_.trace) return std::nullopt;
  return static_cast<int>(stored_.size() - used_);
}

void Prompts::start_point() {
  if (!plan_.trace) return;
  used_ = 0;
  salt_ = random_();
}

bool Prompts::makes_words() const {
  return sends_words() && (stored_.empty() || std::any_of(stored_.begin(), stored_.end(), [](const StoredPrompt& each) {
                             return each.member.empty();
                           }));
}

Prompt Prompts::next(const Group& group) {
  std::vector<int> shared;
  if (stored_.empty()) {
    const int input = plan_.prefix_tokens + vary(group.input);
    if (plan_.prefix_tokens > 0) add_shared(shared, used_++ % plan_.prefixes, plan_.prefix_tokens);
    return turn({group, nullptr, invent(std::move(shared), input), input});
  }
  const StoredPrompt& line = stored_[used_++ % stored_.size()];
  for (const std::uint64_t block : line.blocks) add_shared(shared, block, plan_.trace_block);
  return turn({group, &line, line.member.empty() ? invent(std::move(shared), *line.input_tokens) : line.member,
               line.input_tokens});
}

Prompt Prompts::turn(Conversation conversation) {
  const StoredPrompt* line = conversation.line;
  Prompt prompt = request(conversation.member, conversation.input_tokens,
                          line != nullptr && line->max_tokens ? *line->max_tokens : vary(conversation.group.output),
                          line != nullptr && !line->fields.empty() ? line->fields : fields_);
  if (line != nullptr && line->has_media) prompt.most_input_tokens.reset();
  const std::size_t turns = line != nullptr ? 1 + line->later_turns.size() : plan_.turns;
  if (++conversation.turns_done == turns) return prompt;

  prompt.keep = Keep::Content;
  prompt.next_turn = [this, so_far = std::move(conversation)](const std::string& answer) {
    Conversation longer = so_far;
    const std::string question = longer.line != nullptr ? longer.line->later_turns[longer.turns_done - 1]
                                                        : sentence_of(draw(vary(longer.group.input) - 1));
    longer.member.pop_back();
    longer.member += fmt::format(R"(,{{"role":"assistant","content":{}}},{{"role":"user","content":{}}}])",
                                 quoted_json(answer), question);
    longer.input_tokens.reset();
    return turn(std::move(longer));
  };
  return prompt;
}

Prompt Prompts::ruler(int words) { return request(member_of(sentence_of(draw(words - 1))), words, 1, fields_); }

Prompt Prompts::greedy(const std::string& text, int max_tokens) const {
  Prompt prompt = request(member_of(quoted_json(text)), std::nullopt, max_tokens, plan_.shape.greedy_fields());
  prompt.keep = Keep::Everything;
  return prompt;
}

int Prompts::vary(int length) {
  const auto least = static_cast<int>(std::floor(length * (1 - plan_.range_ratio))),
             most = static_cast<int>(std::ceil(length * (1 + plan_.range_ratio)));
  return std::uniform_int_distribution(std::max(least, 1), most)(lengths_);
}

int Prompts::choices() const {
  return sends_words() ? static_cast<int>(common_words().size())
                       : vocabulary_of(model_) / 10 * 9 - first_plain_id(model_);
}

// Each prompt opens with its serial number, fastest digit first, so no two of a run share more than a few tokens.
std::vector<int> Prompts::draw(int count) {
  const int base = choices();
  std::vector<int> drawn(count);
  std::uint64_t serial = serial_++, told_apart = 1;
  for (int& each : drawn) {
    const bool counts = told_apart < 1'000'000;
    each = static_cast<int>((counts ? serial : random_()) % base);
    serial /= base;
    if (counts) told_apart *= base;
  }
  return drawn;
}

void Prompts::add_shared(std::vector<int>& drawn, std::uint64_t block, int count) const {
  const int base = choices();
  std::mt19937_64 own(salt_ + block);
  for (int i = 0; i < count; ++i) drawn.push_back(static_cast<int>(own() % base));
}

/// A prompt of this many tokens that starts with as much of `shared` as fits.
std::string Prompts::invent(std::vector<int> shared, int tokens) {
  constexpr int fewest_words = 4;  // enough to tell prompts apart
  int count = tokens;
  if (sends_words()) count = std::max(tokens - model_.template_tokens, plan_.prefix_tokens + fewest_words) - 1;
  if (std::ssize(shared) > count) shared.resize(count);
  const std::vector<int> own = draw(count - static_cast<int>(shared.size()));
  shared.insert(shared.end(), own.begin(), own.end());
  if (sends_words()) return member_of(sentence_of(shared));
  const int first = first_plain_id(model_);
  for (int& id : shared) id += first;
  return fmt::format("\"prompt\":[{}]", fmt::join(shared, ","));
}

std::string Prompts::member_of(const std::string& json_text) const {
  return plan_.api == Api::Chat ? fmt::format(R"("messages":[{{"role":"user","content":{}}}])", json_text)
                                : "\"prompt\":" + json_text;
}

Prompt Prompts::request(const std::string& member, std::optional<int> input_tokens, int max_tokens,
                        const std::string& fields) const {
  const std::string model = plan_.shape.names_model ? "\"model\":" + quoted_json(model_.name) + "," : "";
  Prompt prompt{fmt::format(R"({{{}{},"{}":{}{}}})", model, member, plan_.shape.limit_field, max_tokens, fields),
                input_tokens, max_tokens};
  // A token holds at least a byte. A template with a system prompt may add thousands, but nothing is added to ids.
  constexpr int longest_template = 4096;
  prompt.most_input_tokens = std::ssize(prompt.body) + (member.starts_with("\"prompt\":[") ? 0 : longest_template);
  return prompt;
}

}  // namespace assay::serving
