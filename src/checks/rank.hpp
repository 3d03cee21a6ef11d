#pragma once

#include "checks/context.hpp"

namespace assay {

/// One process of a job that spans devices, and perhaps nodes. It stays responsive while the library blocks, so that
/// only a rank which is itself stuck falls silent, and is named.
class Rank {
 public:
  /// The settings that it reads.
  static std::vector<Knob> knobs();
  static void validate(const Settings& settings);

  /// Meets the other ranks and connects to them.
  Rank(Context& context, std::uint64_t largest_bytes, int iterations);

  int rank() const { return spec_.rank; }
  int ranks() const { return spec_.ranks; }
  int nodes() const { return context_.settings().integer("nodes"); }
  bool shares_device() const { return spec_.shares_device; }

  /// Whether this rank speaks for its node.
  bool leads() const { return context_.position() == 0; }

  /// Nothing where the operation does not end within the time-out though this rank's device is well.
  std::optional<CollectiveResult> run(const CollectiveSpec& spec, int timed_calls);

 private:
  Context& context_;
  CommunicatorSpec spec_;
  std::shared_ptr<Communicator> communicator_;
};

}  // namespace assay
