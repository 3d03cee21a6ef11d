#include "record/identifiers.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "model/inventory.hpp"

namespace assay::record {
namespace {

using IdentifierKind = Identifier::Kind;
constexpr auto nowhere = std::string_view::npos;

bool is_hex_digit(char each) { return std::isxdigit(static_cast<unsigned char>(each)) != 0; }
bool is_in_word(char each) { return std::isalnum(static_cast<unsigned char>(each)) != 0; }

bool has_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

/// Label is a word of a log or a tool's output after which an identifier stands.
struct Label {
  std::string_view word;
  IdentifierKind kind;
  bool takes_sign = true;  ///< a colon or an equals sign follows it
  std::string_view ends;   ///< what ends the value, where it is not the usual
};

constexpr std::array labels_of_identifiers{Label{"serial", IdentifierKind::Serial},
                                           Label{"serial number", IdentifierKind::Serial},
                                           Label{"serial number is ", IdentifierKind::Serial, false, " .\n"},
                                           Label{"serial_number", IdentifierKind::Serial},
                                           Label{"serialnumber", IdentifierKind::Serial},
                                           Label{"serial no", IdentifierKind::Serial},
                                           Label{" sn", IdentifierKind::Serial},
                                           Label{"\"sn", IdentifierKind::Serial},
                                           Label{"s/n", IdentifierKind::Serial},
                                           Label{"asset tag", IdentifierKind::Serial},
                                           Label{"wwn", IdentifierKind::Serial},
                                           Label{"uuid", IdentifierKind::Serial},
                                           Label{"guid", IdentifierKind::Serial},
                                           Label{"guid 0x", IdentifierKind::Serial, false},
                                           Label{"hostname", IdentifierKind::Name},
                                           Label{"hostname set to <", IdentifierKind::Name, false},
                                           Label{"set hostname to <", IdentifierKind::Name, false},
                                           Label{"/home/", IdentifierKind::Name, false, "/ \t\n\"':,"},
                                           Label{"for user ", IdentifierKind::Name, false},
                                           Label{"user=", IdentifierKind::Name, false},
                                           Label{"acct", IdentifierKind::Name},
                                           Label{"linux version ", IdentifierKind::Private, false, "\n"},
                                           Label{"command line", IdentifierKind::Private, true, "\n"},
                                           Label{"cmdline", IdentifierKind::Private, true, "\n"},
                                           Label{" name=", IdentifierKind::Private, false, ",\n"},
                                           Label{"comm", IdentifierKind::Private, true, " \"\n"},
                                           Label{"exe=", IdentifierKind::Private, false},
                                           Label{"task=", IdentifierKind::Private, false},
                                           Label{"task:", IdentifierKind::Private, false},
                                           Label{"info: task ", IdentifierKind::Private, false, ":\n"},
                                           Label{"memcg=", IdentifierKind::Private, false},
                                           Label{"proctitle=", IdentifierKind::Private, false},
                                           Label{"killed process ", IdentifierKind::Private, false, ")\n"}};

class Finder {
 public:
  explicit Finder(std::string_view text) : text_(text), lower_(lower(text)) {}

  void find_addresses(bool may_be_ipv4) {
    for (std::size_t at = 0; at < text_.size(); ++at) {
      const bool named_by_mac =
          at >= 3 && (lower_.compare(at - 3, 3, "enx") == 0 || lower_.compare(at - 3, 3, "wlx") == 0);
      if (!is_hex_digit(text_[at]) || (at > 0 && is_in_word(text_[at - 1]) && !named_by_mac)) continue;
      const std::size_t before = found.size();
      if (named_by_mac && fits(at, "hhhhhhhhhhhh")) add(IdentifierKind::Hex, at, 12);
      if (found.size() == before) find_hex(at);
      if (found.size() == before && may_be_ipv4) find_ipv4(at);
      if (found.size() != before) at += found.back().text.size() - 1;
    }
  }

  void find_labelled() {
    for (const Label& label : labels_of_identifiers) {
      for (std::size_t at = 0; (at = lower_.find(label.word, at)) != nowhere;)
        at = take_value(label, at + label.word.size());
    }
    // The kernel starts these lines with a program's name.
    for (const std::string_view event : {"]: segfault at", "] general protection", "] trap ", " invoked oom-killer"}) {
      for (std::size_t at = 0; (at = lower_.find(event, at + 1)) != nowhere;) {
        const std::size_t start = text_.find_last_of("; \n", at - 1) + 1;
        add(IdentifierKind::Private, start, at - start);
      }
    }
  }

  /// The kernel lists the first program's arguments and environment, a line each, indented by four spaces.
  void find_init_words() {
    const std::size_t end_of_name = lower_.find(" as init process");
    if (end_of_name == nowhere) return;
    const std::size_t name = text_.find_last_of("/ \n", end_of_name - 1) + 1;
    if (!is_among(lower_.substr(name, end_of_name - name), {"init", "systemd"}))
      add(IdentifierKind::Name, name, end_of_name - name);
    for (std::size_t at = text_.find('\n', end_of_name); at < text_.size() - 1;) {
      const std::size_t end = std::min(text_.find('\n', at + 1), text_.size());
      const std::string_view line = text_.substr(at, end - at);
      const std::size_t indent = line.find(";    ");
      if (indent == nowhere && !contains(line, ";  with ")) return;
      if (indent != nowhere) add(IdentifierKind::Private, at + indent + 1, line.size() - indent - 1);
      at = end;
    }
  }

  /// Takes the words of at least `shortest` letters and digits that hold a digit.
  void find_long_words(std::size_t shortest) {
    for (std::size_t at = 0, end = 0; at < text_.size(); at = end + 1) {
      for (end = at; end < text_.size() && is_in_word(text_[end]);) ++end;
      if (end - at >= shortest && text_.substr(at, end - at).find_first_of("0123456789") != nowhere)
        add(IdentifierKind::Private, at, end - at);
    }
  }

  /// The kernel's short settings, such as iommu=pt, say nothing of the owner.
  void find_long_settings() {
    for (std::size_t at = 0; (at = text_.find('=', at)) != nowhere;) {
      const std::size_t start = at + 1;
      at = std::min(text_.find_first_of(" \n", start), text_.size());
      if (at - start > 16) add(IdentifierKind::Private, start, at - start);
    }
  }

  void add(IdentifierKind kind, std::size_t at, std::size_t size) {
    std::string_view text = trim(text_.substr(at, size));
    if (kind == IdentifierKind::Serial) {
      if (text.starts_with("0x")) text.remove_prefix(2);
      if (!is_serial_number(text) || is_address(text)) return;
      if (text.size() >= 12 && std::ranges::all_of(text, is_hex_digit)) kind = IdentifierKind::Hex;
    }
    if (!text.empty() && text != "<unknown>") found.push_back({kind, text});
  }

  std::vector<Identifier> found;

 private:
  /// Tells whether the text is an address with a short prefix at most, as in "GPU-" and a UUID.
  static bool is_address(std::string_view text) {
    Finder inner(text);
    inner.find_addresses(false);
    return inner.found.size() == 1 && inner.found[0].text.size() + 6 >= text.size();
  }

  /// In a pattern, h is any hexadecimal digit.
  bool fits(std::size_t at, std::string_view pattern) const {
    return at <= text_.size() &&
           std::ranges::equal(pattern, text_.substr(at, pattern.size()), [](char wanted, char each) {
             return wanted == 'h' ? is_hex_digit(each) : wanted == each;
           });
  }

  bool ends_word(std::size_t at) const { return at >= text_.size() || !is_in_word(text_[at]); }

  /// Returns the length of the run of these characters, up to a length that no address has.
  std::size_t run_of(std::size_t at, std::string_view characters) const {
    const std::string_view rest = std::string_view(lower_).substr(at, 64);
    return std::min(rest.find_first_not_of(characters), rest.size());
  }

  void find_hex(std::size_t at) {
    if (constexpr std::string_view uuid = "hhhhhhhh-hhhh-hhhh-hhhh-hhhhhhhhhhhh"; fits(at, uuid))
      return add(IdentifierKind::Hex, at, uuid.size());
    for (const std::string_view pair : {"hh:", "hh-"}) {
      std::size_t end = at;
      while (fits(end, pair) && fits(end + 3, "hh")) end += 3;
      if (end - at >= 15 && ends_word(end + 2)) return add(IdentifierKind::Hex, at, end + 2 - at);
    }
    std::size_t size = run_of(at, "0123456789abcdef:");
    const bool is_whole = ends_word(at + size);
    if (text_[at + size - 1] == ':' && text_[at + size - 2] != ':') --size;
    if (in6_addr address{};
        is_whole && size >= 7 && ::inet_pton(AF_INET6, lower_.substr(at, size).c_str(), &address) == 1)
      return add(IdentifierKind::Ipv6, at, size);
    if (fits(at, "hhhh:hhhh:hhhh:hhhh")) add(IdentifierKind::Hex, at, 19);
  }

  /// A version of four numbers looks the same, and only the words before it tell.
  void find_ipv4(std::size_t at) {
    std::size_t size = run_of(at, "0123456789.");
    if (size < 7 || (at > 1 && text_[at - 1] == '.' && is_in_word(text_[at - 2])) || !ends_word(at + size)) return;
    while (text_[at + size - 1] == '.') --size;
    const std::string address = lower_.substr(at, size);
    if (in_addr parsed{}; ::inet_pton(AF_INET, address.c_str(), &parsed) != 1) return;
    if (address.starts_with("0.") || address.starts_with("127.") || address.starts_with("255.")) return;
    std::string_view before =
        std::string_view(lower_).substr(at - std::min<std::size_t>(at, 40), std::min<std::size_t>(at, 40));
    before = before.substr(0, before.find_last_not_of(" \t:=\"") + 1);
    for (const std::string_view word : {"version", "firmware", "revision", "kernel", "driver", "bios", "fw", "rev"}) {
      if (before.ends_with(word)) return;
    }
    add(IdentifierKind::Ipv4, at, size);
  }

  /// Returns where the value ends.
  std::size_t take_value(const Label& label, std::size_t at) {
    const auto skip = [&](std::string_view characters) {
      at = std::min(text_.find_first_not_of(characters, at), text_.size());
    };
    bool after_colon = false;
    if (label.takes_sign) {
      skip(" \t\"");
      if (at == text_.size() || (text_[at] != ':' && text_[at] != '=')) return at;
      after_colon = text_[at++] == ':';
      skip(" \t");
    }
    skip("\"'");
    const bool has_spaces = after_colon && label.kind == IdentifierKind::Serial;
    const std::string_view ends = !label.ends.empty() ? label.ends : has_spaces ? "\n\",;(" : " \t\n\"',;()>";
    const std::size_t end = std::min(text_.find_first_of(ends, at), text_.size());
    if (label.word == "linux version ") {  // only who built it, as in "6.8.0 (alice@desk)"
      const std::size_t open = text_.find('(', at), close = text_.find(')', open);
      if (close < end) add(label.kind, open, close - open);
    } else {
      add(label.kind, at, end - at);
    }
    return end;
  }

  std::string_view text_;
  std::string lower_;
};

}  // namespace

bool is_serial_number(std::string_view text) {
  const std::string plain = lower(text);
  const bool is_word = plain.find_first_of("0123456789") == nowhere;
  if (plain.size() < 4 || plain.find_first_not_of(plain[0]) == nowhere || !normal_pci_address(plain).empty())
    return false;
  return !is_word || !has_any(plain, {" ", "unknown", "none", "empty", "default", "invalid", "n/a", "(null)"});
}

std::vector<Identifier> find_identifiers(std::string_view question, std::string_view answer) {
  const std::string asked = lower(question);
  const bool is_call = asked.ends_with(')'), is_file = asked.starts_with("read ");
  const std::string name = is_call ? asked.substr(0, asked.find('(')) : asked.substr(asked.rfind('/') + 1);
  const bool is_version = (is_call || is_file) && has_any(name, {"ver", "rev", "firmware"});

  Finder finder(answer);
  if (is_file && contains(asked, " /proc/") && is_among(name, {"comm", "cmdline", "environ", "cgroup"})) {
    if (asked.ends_with(" /proc/cmdline")) {
      finder.find_long_settings();
    } else if (!answer.starts_with("nv-fabricmanage") && !answer.starts_with("kthreadd")) {  // checks look for these
      finder.add(IdentifierKind::Private, 0, answer.size());
    }
  }
  finder.find_addresses(!is_version);
  finder.find_labelled();
  finder.find_init_words();
  if ((is_call || is_file) &&
      has_any(name, {"serial", "uuid", "guid", "wwid", "eui", "nqn", "asset_tag", "machine-id"}))
    finder.add(IdentifierKind::Serial, 0, answer.size());
  if (asked.starts_with("name of user ") || (is_file && name == "hostname"))
    finder.add(IdentifierKind::Name, 0, answer.size());
  if (is_file && name.starts_with("vpd")) finder.find_long_words(8);
  // chrony names its server by the address in hexadecimal, and 7F7F stands for the local clock.
  if (asked.starts_with("output of chronyc") && answer.find(',') == 8 && !answer.starts_with("7F7F"))
    finder.add(IdentifierKind::Serial, 0, 8);
  return std::move(finder.found);
}

}  // namespace assay::record
