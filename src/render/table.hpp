#pragma once

#include <string>
#include <vector>

namespace assay {

struct Table {
  using Row = std::vector<std::string>;

  std::string title;
  Row header;
  std::vector<Row> rows;

  /// Removes the columns that no row fills.
  void drop_empty_columns();
};

/// Whether the column is set to the right.
bool holds_numbers(const Table& table, std::size_t column);

/// Aligned columns, numbers to the right. Every cell is made printable.
std::string to_text(const Table& table);

std::string to_markdown(const Table& table);

/// Text that Markdown shows as it is.
std::string escape_markdown(std::string_view text);

}  // namespace assay
