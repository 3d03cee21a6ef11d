#pragma once

#include <functional>
#include <random>

#include "serving/answer.hpp"
#include "serving/prompt_file.hpp"

namespace assay::serving {

struct Prompt {
  std::string body;                 ///< the whole request
  std::optional<int> input_tokens;  ///< where they are known without a tokenizer
  int max_tokens = 0;
  std::optional<std::int64_t> most_input_tokens;  ///< no tokenizer and no template makes more of it
  Keep keep = Keep::Nothing;

  /// Makes the conversation's next turn from this one's answer. Empty in the last turn.
  std::function<Prompt(const std::string& answer)> next_turn;
};

/// Model holds what is known of the served model, which prompts must fit.
struct Model {
  std::string name;
  std::optional<int> vocabulary;
  int template_tokens = 0;  ///< what the server adds to a prompt of words
};

/// Prompts gives each prompt once: the file's in order, or else random ones.
class Prompts {
 public:
  Prompts(const SweepPlan& plan, const Model& model, const std::vector<StoredPrompt>& stored);

  /// How many more the file has; none where they never run out.
  std::optional<int> left() const;

  /// Goes back to a trace's first line, with other tokens for its blocks, so that no point finds another's cached.
  void start_point();

  Prompt next(const Group& group);

  /// Whether it makes prompts of words, whose length depends on what the server adds.
  bool makes_words() const;

  /// Whether the server puts prompts into a chat template. Ollama does so for completions too.
  bool meet_a_template() const { return plan_.api == Api::Chat || model_.template_tokens > 2; }

  /// A request of this many words and for one token, whose usage tells the template's length.
  Prompt ruler(int words);

  /// A request for the model's likeliest answer to a text.
  Prompt greedy(const std::string& text, int max_tokens) const;

 private:
  struct Conversation;

  bool sends_words() const { return plan_.api == Api::Chat || plan_.text_prompts; }
  int vary(int length);
  int choices() const;
  std::vector<int> draw(int count);
  void add_shared(std::vector<int>& drawn, std::uint64_t block, int count) const;
  std::string invent(std::vector<int> shared, int tokens);
  std::string member_of(const std::string& json_text) const;
  Prompt turn(Conversation conversation);
  Prompt request(const std::string& member, std::optional<int> input_tokens, int max_tokens,
                 const std::string& fields) const;

  const SweepPlan& plan_;
  const Model& model_;
  const std::vector<StoredPrompt>& stored_;
  std::string fields_;
  std::size_t used_ = 0;
  std::mt19937_64 random_;
  std::mt19937_64 lengths_;  ///< the same in every run, so that two sweeps do the same work
  std::uint64_t serial_, salt_;
};

}  // namespace assay::serving
