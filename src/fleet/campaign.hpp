#pragma once

#include "fleet/launcher.hpp"
#include "fleet/run_folder.hpp"
#include "fleet/skim.hpp"

namespace assay::fleet {

/// All that one `assay fleet run` does.
struct Campaign {
  RunFolder folder;
  RunRecord record;
  bool resumes = false, simulated = false;
  std::size_t rounds = 2;  ///< of disjoint pairs, at most
  int port = 0;            ///< where the first node of a pair listens

  /// The command for "accept", "rdma" and "nccl", without what names the node and its partners.
  std::map<std::string, std::vector<std::string>> commands;
  std::map<std::string, std::vector<std::string>> node_flags;  ///< more for every command, by node
  std::vector<std::string> environment;                        ///< NAME=VALUE

  Launcher::Options launcher;
  Pool pool;
  std::function<void(const std::string&)> tell;  ///< of each result as it comes
};

/// Tests each node and then between them, keeps all evidence in the folder, and returns the fleet's report.
/// `incoming` reads what the nodes send, and `saved` what is in the folder.
Report carry_out(Campaign campaign, const Reader& incoming, const Reader& saved);

}  // namespace assay::fleet
