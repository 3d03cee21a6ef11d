#pragma once

#include <optional>
#include <string>
#include <vector>

namespace assay {

struct PciDevice {
  std::string address;
  unsigned vendor = 0, device = 0, class_code = 0;
  std::string driver;  ///< "" where none is bound
};

/// A GPU or other accelerator of any vendor. A management controller's VGA port is none.
bool is_accelerator(const PciDevice& device);

/// `root` is put before every /sys path; "" is this machine.
std::vector<PciDevice> list_pci_devices(const std::string& root);

/// The bridges from the root complex down to the device: "pci0000:15/0000:15:01.0/0000:16:00.0". "" where unknown.
std::string pci_path(const std::string& root, const std::string& address);
std::string pci_path_of_folder(const std::string& folder);

/// How many steps from the root complex two such paths have in common.
std::size_t shared_pci_depth(const std::string& path, const std::string& other);

std::optional<int> pci_numa_node(const std::string& root, const std::string& address);

struct PciLink {
  double generation = 0, lanes = 0;
};

std::optional<PciLink> pci_link(const std::string& root, const std::string& address);

/// The best that both the device and the port above it support.
std::optional<PciLink> pci_best_link(const std::string& root, const std::string& address);

/// The kernel's total of one kind of PCIe error: "correctable", "nonfatal" or "fatal".
std::optional<double> pci_aer_total(const std::string& root, const std::string& address, const std::string& kind);

}  // namespace assay
