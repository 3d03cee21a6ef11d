#include "formats/imex_domain.hpp"

#include "base/text.hpp"
#include "formats/printed_json.hpp"

namespace assay {

std::string imex_domain_status(std::string_view output) {
  const nlohmann::json domain = printed_object(output);
  const auto status = domain.find("status");
  return status != domain.end() && status->is_string() ? upper(status->get<std::string>()) : "";
}

}  // namespace assay
