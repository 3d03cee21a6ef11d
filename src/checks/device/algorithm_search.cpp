#include "checks/device/algorithm_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace assay {

TimedAlgorithm quickest_algorithm(int algorithms, const std::function<double(int)>& trial, const Clock& clock,
                                  double budget_seconds) {
  constexpr double quick_product = 1.5e-3, steady = 0.02;
  constexpr int most_rounds = 4, most_void_rounds = 6;
  const double give_up = clock.now() + budget_seconds;
  std::vector<TimedAlgorithm> field(algorithms, {0, std::numeric_limits<double>::infinity()});
  for (int algorithm = 0; algorithm < algorithms; ++algorithm) field[algorithm].algorithm = algorithm;

  for (int rounds = 0, void_rounds = 0;;) {
    std::vector<double> times{trial(field.front().algorithm)};
    const bool quick = times.front() < quick_product && budget_seconds > 0;
    while (times.size() < field.size() && (quick || rounds > 0 || clock.now() < give_up))
      times.push_back(trial(field[times.size()].algorithm));

    // After a sustained run the clock climbs back in steps of a tenth, and a round that spans one favours its last
    // algorithms. So the first is timed again, and must take as long.
    if (quick && void_rounds < most_void_rounds &&
        std::abs(trial(field.front().algorithm) / times.front() - 1) > steady) {
      ++void_rounds;
      continue;
    }
    field.resize(times.size());
    for (std::size_t i = 0; i < field.size(); ++i) field[i].seconds = std::min(field[i].seconds, times[i]);
    std::ranges::stable_sort(field, {}, &TimedAlgorithm::seconds);
    const double limit = (++rounds == 1 ? 1.25 : 1.06) * field.front().seconds;  // one trial says little
    std::erase_if(field, [limit](const TimedAlgorithm& each) { return each.seconds > limit; });
    const bool late = clock.now() >= give_up && (!quick || rounds >= 2);
    if (field.size() == 1 || rounds == most_rounds || late) return field.front();
    std::ranges::reverse(field);
  }
}

}  // namespace assay
