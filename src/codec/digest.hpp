#pragma once

// A report's last key is `digest`: the SHA-256 of all the lines before its own.

#include <string>
#include <string_view>

namespace assay {

inline constexpr const char* digest_key = "digest";

/// Returns "sha256:" and the sum in hexadecimal.
std::string digest_of_text(std::string_view text);

/// Adds the digest to the text of a JSON object, as `pretty` printed it.
std::string with_digest(std::string json);

/// Returns the digest that the text ends with, or "" where it has none in that place.
std::string stated_digest(std::string_view json);

/// Whether the text is, byte for byte, one that `with_digest` returned.
bool fits_its_digest(std::string_view json);

}  // namespace assay
