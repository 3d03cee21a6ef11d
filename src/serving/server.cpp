#include "serving/server.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "codec/json.hpp"
#include "os/clock.hpp"
#include "os/signals.hpp"
#include "serving/advice.hpp"
#include "serving/answer.hpp"

namespace assay::serving {

bool Reply::take(int code, std::string_view bytes, double /*arrived*/) {
  body += bytes;
  if (body.size() > 16 * MiB) end(code, phrase("the reply does not end"), true);
  return !ended;
}

void Reply::end(int code, const Message& why, bool /*reached*/) {
  status = code;
  error = why;
  ended = true;
}

Reply get(HttpClient& client, const std::string& path, double seconds) {
  Reply reply;
  client.send(path, "", reply);
  for (const double give_up = real_clock().now() + seconds; !reply.ended && !interrupt_requested();
       client.serve(0.05)) {
    if (real_clock().now() > give_up) reply.end(0, phrase("no reply in {}", format_quantity(seconds, "s")), true);
  }
  client.abandon(reply);
  return reply;
}

namespace {

std::vector<Model> list_models(HttpClient& client, const SweepPlan& plan) {
  const std::string path = plan.endpoint.models_path(), url = plan.endpoint.origin() + path.substr(0, path.find('?'));
  const double give_up = real_clock().now() + plan.ready_timeout;
  Reply reply;
  for (;; real_clock().sleep(0.25)) {
    reply = get(client, path, 10);
    if (interrupt_requested()) throw Failure(Outcome::Interrupted, phrase("the run was interrupted"));
    if ((reply.error.empty() && reply.status < 500) || real_clock().now() >= give_up) break;
  }
  if (!reply.error.empty()) {
    throw Failure(Outcome::Unavailable,
                  contains(reply.error.text(), plan.endpoint.url()) ? reply.error : phrase("{}: {}", url, reply.error));
  }
  if (reply.status != 200) {
    throw Failure(
        Outcome::Unavailable,
        phrase(
            "{}: HTTP {} ({}). {}", url, reply.status, plan.endpoint.quote(error_message(reply.body)),
            reply.status == 404
                ? phrase("Check the port and --base-url. If the server lists no models, pass -s and name one with -m.")
                : advice_for(reply.status, "")));
  }
  std::vector<Model> models;
  const Json list = Json::parse(reply.body, nullptr, false);
  for (std::size_t i = 0; list.contains("data") && list["data"].is_array() && i < list["data"].size(); ++i) {
    const Json& entry = list["data"][i];
    if (!entry.contains("id") || !entry["id"].is_string()) continue;
    Model& model = models.emplace_back(Model{entry["id"].get<std::string>()});
    if (!entry.contains("meta") || !entry["meta"].contains("n_vocab")) continue;
    if (const Json& size = entry["meta"]["n_vocab"]; size.is_number_unsigned() && size >= 100 && size <= 10'000'000)
      model.vocabulary = size.get<int>();
  }
  // `transformers serve` does not list a model that it took from a folder.
  const bool is_named = !plan.served_name.empty() && list.contains("data");
  if (models.empty() && is_named) return {{plan.served_name}};
  if (models.empty())
    throw Failure(Outcome::Unavailable, phrase("{} lists no model: {}", url, plan.endpoint.quote(reply.body)));
  return models;
}

}  // namespace

Model find_model(HttpClient& client, const SweepPlan& plan) {
  const std::string wanted = plan.served_name.empty() ? plan.model : plan.served_name;
  if (!plan.check_server && !wanted.empty()) return {wanted, plan.vocabulary};
  std::vector<std::string> names;
  for (Model& model : list_models(client, plan)) {
    if (plan.vocabulary) model.vocabulary = plan.vocabulary;
    if (wanted.empty() || model.name == wanted) return model;
    names.push_back(model.name);
  }
  throw UnknownModel(phrase("{} has no model '{}'; give --served-model-name one of: {}", plan.endpoint.url(), wanted,
                            plan.endpoint.quote(join(names, ", "))));
}

}  // namespace assay::serving
