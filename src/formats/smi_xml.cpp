// `nvidia-smi -q -x`. It is read a tag at a time, since it may stand among other output, or be cut short.

#include "base/text.hpp"
#include "formats/log_parser.hpp"
#include "formats/smi_fields.hpp"
#include "formats/smi_listing.hpp"

namespace assay {
namespace {

class SmiXmlParser final : public LogParser {
 public:
  using LogParser::LogParser;

  void add_line(std::string_view line) override {
    if (line.starts_with('<') && (line.starts_with("<?xml") || line.starts_with("<!DOCTYPE nvidia_smi_log"))) claim();
    if (path_.empty() && !(line.starts_with('<') && contains(line, "<nvidia_smi_log"))) return;
    if (!line.starts_with('<') && !is_leaf_) {
      listing_.skips_a_gpu |= line.starts_with("Unable to determine the device handle");
      return;
    }
    if (line.starts_with('<') && line.ends_with('>')) keep();
    if (line == "None") claim();
    while (!line.empty()) {
      const std::size_t open = line.find('<'), close = line.find('>', open);
      if (is_leaf_ && text_.empty()) text_ = excerpt(trim(line.substr(0, open)));
      if (close == std::string_view::npos) return;
      read_tag(line.substr(open + 1, close - open - 1));
      line.remove_prefix(close + 1);
    }
  }

  void finish() override {
    path_.clear();
    is_leaf_ = false;
    listing_.flush(out_);
  }

 private:
  void read_tag(std::string_view tag) {
    if (tag.starts_with("nvidia_smi_log")) {
      finish();
      recognised_ = true;
      start_work("health", phrase("the output of {} ends before its last tag", tool_));
    } else if (path_.empty() || tag.starts_with('?') || tag.starts_with('!') || tag.ends_with('/')) {
      return;
    } else if (tag.starts_with('/')) {
      return close_element(tag.substr(1));
    }
    constexpr std::size_t deepest = 32;
    if (path_.size() == deepest) {
      finish();
      throw InputError("its elements nest more than 32 levels deep");
    }
    if (path_.size() == 1 && tag.starts_with("gpu ")) {
      const std::string_view id = after(tag, "\"").value_or("");
      listing_.add_gpu(id.substr(0, id.find('"')));
    }
    path_.emplace_back(tag.substr(0, tag.find(' ')));
    is_leaf_ = true;
    text_.clear();
  }

  void close_element(std::string_view tag) {
    if (tag != path_.back()) {
      out_.add_trouble(
          "health", Outcome::Interrupted,
          phrase("a row of {} cannot be read, in line {}: {}", tool_, current().number, excerpt(current().text)));
      const auto opened = std::ranges::find(path_, tag);
      if (opened == path_.end()) return;
      path_.erase(opened + 1, path_.end());
      is_leaf_ = false;
    }
    if (is_leaf_ && path_.size() == 2) read_header(tag);
    if (is_leaf_ && path_.size() > 2 && path_[1] == "gpu" && !listing_.gpus.empty()) read_field(tag);
    is_leaf_ = false;
    path_.pop_back();
    if (!path_.empty()) return;
    end_work();
    finish();
  }

  void read_header(std::string_view tag) {
    if (tag == "attached_gpus") listing_.attached = leading_integer(text_);
    if (tag.ends_with("_version") && leading_number(text_))
      out_.host[tag.starts_with("cuda") ? "cuda" : "driver"] = text_;
  }

  void read_field(std::string_view tag) {
    if (path_[2] == "mig_devices" || path_[2] == "supported_clocks") return;
    const std::string& parent = path_[path_.size() - 2];
    std::string_view name;
    if (parent.ends_with("_bit")) {
      name = smi_field_of_xml(path_.end()[-3] + " " + parent, tag);
    } else if (tag.starts_with("clocks_throttle_")) {
      name = smi_field_of_xml(parent, replace_all(std::string(tag), "throttle", "event"));
    } else {
      name = smi_field_of_xml(parent, tag);
    }
    listing_.gpus.back().set(name, tag, name == "processes" && text_.empty() ? std::string_view("None") : text_);
  }

  SmiListing listing_;
  std::vector<std::string> path_;
  std::string text_;
  bool is_leaf_ = false;  ///< the open element has had no child so far
};

}  // namespace

std::unique_ptr<LogParser> smi_xml_parser(Extraction& out) {
  return std::make_unique<SmiXmlParser>("nvidia-smi -q -x", out);
}

}  // namespace assay
