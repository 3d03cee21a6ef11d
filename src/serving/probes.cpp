#include "serving/probes.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/serving.hpp"
#include "serving/load.hpp"

namespace assay::serving {
namespace {

struct Probe {
  const char *name, *list;
  const char* signs;  ///< an answer with one of these words has understood the topic
};

/// Each has one likely way to go on, even for a small model, so that rounding seldom changes a token. Reports keep the
/// answers under these names: a changed prompt needs a new one.
constexpr std::array<Probe, 4> fixed_prompts{{
    {"numbers", "one, two, three, four, five, six,", "five seven eight"},
    {"months", "January, February, March, April,", "january april june july"},
    {"weekdays", "Monday, Tuesday, Wednesday,", "monday thursday friday"},
    {"ordinals", "first, second, third, fourth, fifth,", "fifth sixth seventh"},
}};
constexpr int probe_count = fixed_prompts.size(), probe_tokens = 32, largest_batch = 64;

/// A small model may only repeat the list, and one that reasons may use all its tokens to talk about the task.
bool is_to_the_point(const KeptAnswer& answer, const Probe& probe) {
  const std::string words = lower(answer.text);
  std::vector<std::string> signs = split(probe.signs, ' ');
  signs.insert(signs.end(), {"the list", "this list", "sequence", "the user"});
  return std::any_of(signs.begin(), signs.end(), [&](const std::string& sign) { return contains(words, sign); });
}

Message quoted_answer(const KeptAnswer& answer) {
  return phrase("the answer to the prompt '{}' is \"{}\"", answer.prompt, answer.text);
}

/// The answers stand in the order of the fixed prompts, over and over.
AnswerCheck find_degenerate(const std::vector<KeptAnswer>& answers) {
  bool any_to_the_point = false;
  for (std::size_t i = 0; i < answers.size(); ++i)
    any_to_the_point = any_to_the_point || is_to_the_point(answers[i], fixed_prompts[i % probe_count]);
  AnswerCheck check;
  int count = 0;
  for (const KeptAnswer& answer : answers) {
    if ((!any_to_the_point || is_degenerate(answer.text)) && count++ == 0)
      check.degenerate_example = quoted_answer(answer);
  }
  check.degenerate = Reading::of(count);
  return check;
}

}  // namespace

bool is_degenerate(std::string_view text) {
  constexpr std::size_t shortest = 8, longest_piece = 16, fewest_repeats = 6;
  text = trim(text);
  if (text.size() < shortest) return false;
  const bool has_words = std::any_of(text.begin(), text.end(),
                                     [](unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; });
  const std::size_t broken_bytes = text.size() - replace_all(std::string(text), "\uFFFD", "").size();
  if (!has_words || broken_bytes > text.size() / 4) return true;
  // A model that breaks down may have begun well.
  for (std::size_t piece = 1; piece <= longest_piece; ++piece) {
    std::size_t run = piece;
    while (run < text.size() && text[text.size() - 1 - run] == text[text.size() - 1 - run + piece]) ++run;
    if (run >= std::max({fewest_repeats * piece, shortest, text.size() / 3}) && run <= text.size()) return true;
  }
  return false;
}

Message Probes::ask(int first, int count, int concurrency, std::vector<KeptAnswer>& answers) {
  SweepPlan plan = plan_;
  plan.ignore_eos = false;
  plan.detailed = true;
  const std::string task = prompts_.meet_a_template() ? "Continue this list, and write nothing else: " : "";
  int next = first;
  const Point point = run_load(
      client_, plan, [&] { return prompts_.greedy(task + fixed_prompts[next++ % probe_count].list, probe_tokens); },
      {concurrency, count}, [](double /*done*/) {});
  if (point.unfinished > 0) throw Failure(Outcome::Interrupted, phrase("the run was interrupted"));
  if (point.failed() > point.count(Ending::Short)) return describe(point.troubles);
  for (const Answer& answer : point.answers) {
    if (answer.text.empty() && answer.reasoning_tokens > 0)
      return phrase("the model reasons, and the server hides that");
    answers.push_back({fixed_prompts[first++ % probe_count].name,
                       plan.endpoint.quote(replace_all(answer.text, "\t", " ")), answer.tokens()});
  }
  return {};
}

AnswerCheck Probes::ask_first() {
  std::vector<KeptAnswer> answers;
  for (int i = 0; i < probe_count; ++i) {
    if (const Message lack = ask(i, 1, 1, answers); !lack.empty()) return {Reading::missing(lack)};
  }
  first_ = std::move(answers);
  return find_degenerate(first_);
}

std::optional<AnswerCheck> Probes::ask_again(int concurrency) {
  if (first_.empty()) return std::nullopt;
  const int batch = std::min(concurrency, largest_batch);
  std::vector<KeptAnswer> answers;
  if (const Message lack = ask(0, std::max(batch, probe_count), batch, answers); !lack.empty())
    return AnswerCheck{Reading::missing(lack)};
  AnswerCheck check = find_degenerate(answers);
  int changed = 0;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const KeptAnswer& before = first_[i % probe_count];
    if (!are_alike_answers(before.text, answers[i].text) && changed++ == 0)
      check.changed_example = changed_answer(before.prompt, before.text, answers[i].text);
  }
  check.changed = 100.0 * changed / static_cast<double>(answers.size());
  return check;
}

}  // namespace assay::serving
