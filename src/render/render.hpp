#pragma once

#include <span>
#include <string>

#include "core/report.hpp"

namespace assay {

enum class Format { Text, Json, Markdown, Junit, Xlsx, Csv };

inline constexpr Names<Format, 6> format_names{"format", {"text", "json", "md", "junit", "xlsx", "csv"}};

/// Several reports make a JSON array, one JUnit suite each, rows of the same sheets, or follow one another.
std::string render(std::span<const Report> reports, Format format, bool colour);

std::string render_text(const Report& report, bool colour);
std::string render_markdown(const Report& report);
std::string render_junit(std::span<const Report> reports);

}  // namespace assay
