#include "codec/digest.hpp"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <array>

#include "base/text.hpp"

namespace assay {
namespace {

constexpr std::string_view digest_line_start = "  \"digest\": \"", digest_line_end = "\"\n}";
constexpr std::size_t digest_length = std::string_view("sha256:").size() + 2 * SHA256_DIGEST_LENGTH;
constexpr std::size_t digest_tail = digest_line_start.size() + digest_length + digest_line_end.size();

}  // namespace

std::string digest_of_text(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), bytes.data());
  std::string digest = "sha256:";
  for (const unsigned char byte : bytes) digest += fmt::format("{:02x}", byte);
  return digest;
}

std::string with_digest(std::string json) {
  json.replace(json.rfind("\n}"), std::string::npos, ",\n");
  const std::string digest = digest_of_text(json);
  json.append(digest_line_start).append(digest).append(digest_line_end).append("\n");
  return json;
}

std::string stated_digest(std::string_view json) {
  json = trim(json);
  if (json.size() < digest_tail || !json.ends_with(digest_line_end)) return "";
  json.remove_prefix(json.size() - digest_tail);
  return json.starts_with(digest_line_start) ? std::string(json.substr(digest_line_start.size(), digest_length)) : "";
}

bool fits_its_digest(std::string_view json) {
  json = trim(json);
  const std::string stated = stated_digest(json);
  return !stated.empty() && stated == digest_of_text(json.substr(0, json.size() - digest_tail));
}

}  // namespace assay
