#pragma once

#include <string>
#include <vector>

namespace assay {

/// Of a list of `all` things that starts with `items`, the first `most`, and then "and 5 more".
inline std::vector<std::string> first_few(std::vector<std::string> items, std::size_t most, std::size_t all) {
  if (all == items.size() && all <= most + 1) return items;  // the last one takes no more room than its count
  if (items.size() > most) items.resize(most);
  items.push_back("and " + std::to_string(all - items.size()) + " more");
  return items;
}

}  // namespace assay
