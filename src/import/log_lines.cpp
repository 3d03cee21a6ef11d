#include "import/log_lines.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/descriptor.hpp"

namespace assay {
namespace {

constexpr std::size_t longest_line = 8 * MiB;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string without_colour(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] != '\x1b') {
      plain += line[at];
      continue;
    }
    ++at;
    if (at == line.size() || line[at] != '[') continue;
    for (++at; at < line.size() && line[at] < '@';) ++at;
  }
  return plain;
}

/// "0: " and "gpu01: ". A tool's own "Rate: " has a capital, or no digit.
std::size_t host_mark_length(std::string_view line) {
  std::size_t end = 0;
  while (end < line.size() &&
         (is_digit(line[end]) || (line[end] >= 'a' && line[end] <= 'z') || line[end] == '-' || line[end] == '.'))
    ++end;
  const bool marked = end < line.size() && line[end] == ':' && (end + 1 == line.size() || line[end + 1] == ' ');
  return marked && std::any_of(line.begin(), line.begin() + end, is_digit) ? end + 1 : 0;
}

/// "2026-01-31T12:00:00.123Z ", "2026-01-31 12:00:00 " and either in brackets, or "[12:00:00] ".
std::size_t time_mark_length(std::string_view line) {
  const std::string_view stamp = line.substr(line.starts_with('[') ? 1 : 0);
  const bool dated = stamp.size() >= 19 && is_digit(stamp[0]) && stamp[4] == '-' && stamp[7] == '-' && stamp[13] == ':';
  const bool timed =
      line.starts_with('[') && stamp.size() >= 9 && is_digit(stamp[0]) && stamp[2] == ':' && stamp[5] == ':';
  return dated || timed ? std::min(line.find(' ', dated ? 19 : 9), line.size()) : 0;
}

/// "[1,0]<stdout>:"
std::size_t mpirun_mark_length(std::string_view line) {
  const std::size_t mark = line.starts_with('[') ? line.substr(0, 64).find("]<std") : std::string_view::npos;
  return mark == std::string_view::npos ? 0 : std::min(mark + 10, line.size());
}

void clean_and_take(std::string_view line, const std::function<void(std::string_view)>& take) {
  const std::string plain = contains(line, "\x1b") ? without_colour(line) : "";
  if (contains(line, "\x1b")) line = plain;
  line = trim(line);
  for (const auto mark_length : {time_mark_length, host_mark_length, mpirun_mark_length})
    line = trim(line.substr(mark_length(line)));
  take(line);
}

/// As much as fits, or up to the end.
std::string read_block(const Descriptor& file, const std::string& path) {
  std::string block(256 * KiB, '\0');
  std::size_t filled = 0;
  for (ssize_t count = 1; count != 0 && filled < block.size(); filled += std::max<ssize_t>(count, 0)) {
    count = ::read(file.get(), block.data() + filled, block.size() - filled);
    if (count < 0 && errno != EINTR) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  }
  block.resize(filled);
  return block;
}

}  // namespace

void for_each_log_line(const std::string& path, const std::function<void(std::string_view)>& take) {
  const Descriptor file(::open(path == "-" ? "/dev/stdin" : path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  std::string block = read_block(file, path), pending;
  if (block.starts_with("\x1f\x8b") || block.starts_with("PK\x03\x04"))
    throw InputError(path + " is compressed; unpack it first");
  const Encoding encoding = detect_encoding(block);
  for (; !block.empty(); block = read_block(file, path)) {
    pending += decode_text(std::move(block), encoding);
    std::size_t start = 0;
    for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos; start = end + 1) {
      clean_and_take(std::string_view(pending).substr(start, end - start), take);
    }
    pending.erase(0, start);
    if (pending.size() > longest_line)
      throw InputError(fmt::format("{} has a line longer than {}; is it a log?", path, format_size(longest_line)));
  }
  clean_and_take(pending, take);
}

}  // namespace assay
