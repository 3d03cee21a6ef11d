#pragma once

#include "checks/context.hpp"

namespace assay {

struct RdmaPort {
  std::string card, number;
  std::string subject;  ///< "mlx5_3", or "mlx5_3:2" for a second port
  std::string folder;
  std::string state, layer;  ///< "ACTIVE"; "infiniband" or "ethernet"
  std::optional<double> gbits;

  bool active() const { return state == "ACTIVE"; }
  std::string card_folder() const { return "/sys/class/infiniband/" + card; }
};

/// The ports in sysfs, mlx5_2 before mlx5_10, without those that `exclude` names: nothing of theirs is opened.
std::vector<RdmaPort> list_rdma_ports(const Context& context);

}  // namespace assay
