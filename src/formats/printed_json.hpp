#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace assay {

/// Returns the JSON object in a program's output, which may have lines of text around it, and else no object.
inline nlohmann::json printed_object(std::string_view output) {
  const std::size_t start = output.starts_with('{') ? 0 : output.find("\n{"), end = output.rfind('}');
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return {};
  return nlohmann::json::parse(output.substr(start, end - start + 1), nullptr, false);
}

}  // namespace assay
