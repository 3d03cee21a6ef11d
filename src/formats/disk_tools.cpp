#include "formats/disk_tools.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/printed_json.hpp"

namespace assay {
namespace {

/// Some versions of nvme-cli print their 128-bit counters as text, grouped by the locale.
std::optional<double> printed_number(const nlohmann::json& object, std::initializer_list<const char*> path) {
  const nlohmann::json* at = &object;
  for (const char* key : path) {
    if (!at->contains(key)) return std::nullopt;
    at = &at->at(key);
  }
  if (at->is_string()) return to_number(replace_all(at->get<std::string>(), ",", ""));
  return at->is_number() ? std::optional(at->get<double>()) : std::nullopt;
}

}  // namespace

std::optional<SmartLog> parse_smart_log(std::string_view output) {
  const nlohmann::json log = printed_object(output);
  auto warning = printed_number(log, {"critical_warning"});
  if (!warning) warning = printed_number(log, {"critical_warning", "value"});
  if (!warning || *warning < 0 || *warning > 255) return std::nullopt;
  const auto kelvin = printed_number(log, {"temperature"});
  return SmartLog{static_cast<unsigned>(*warning),       kelvin > 0 ? std::optional(*kelvin - 273) : std::nullopt,
                  printed_number(log, {"avail_spare"}),  printed_number(log, {"spare_thresh"}),
                  printed_number(log, {"percent_used"}), printed_number(log, {"media_errors"})};
}

std::vector<FioJob> parse_fio_jobs(std::string_view output) {
  const nlohmann::json result = printed_object(output);
  std::vector<FioJob> jobs;
  if (!result.contains("jobs") || !result.at("jobs").is_array()) return jobs;
  for (const nlohmann::json& job : result.at("jobs")) {
    const auto error = printed_number(job, {"error"});
    if (!error || !job.contains("jobname") || !job.at("jobname").is_string()) continue;
    const auto rate = printed_number(job, {"read", "bw_bytes"});
    if (*error == 0 && !rate) continue;  // versions before 3 count in other units
    jobs.push_back({job.at("jobname").get<std::string>(), static_cast<int>(std::clamp(*error, 0.0, 4095.0)),
                    rate.value_or(0), printed_number(job, {"write", "bw_bytes"}).value_or(0),
                    printed_number(job, {"read", "lat_ns", "mean"}).value_or(0) / 1e9,
                    printed_number(job, {"read", "io_bytes"}).value_or(0)});
  }
  return jobs;
}

}  // namespace assay
