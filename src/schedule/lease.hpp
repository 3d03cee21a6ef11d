#pragma once

#include <string>

#include "os/descriptor.hpp"

namespace assay::schedule {

/// Lists the devices that enclosing runs hold for a process, so that a run inside a run does not wait for itself.
inline constexpr const char* leased_variable = "ASSAY_LEASED";

/// A lock on an empty file that all users may open. The kernel drops it when the holder and its forks are dead.
class FileLock {
 public:
  explicit FileLock(std::string path) : path_(std::move(path)) {}
  FileLock(FileLock&&) = default;
  ~FileLock() { release(); }

  /// These never wait. They throw InputError where the file cannot be opened.
  bool try_take();
  bool held_elsewhere() const;

  void release();
  bool held() const { return static_cast<bool>(file_); }

 private:
  std::string path_;
  Descriptor file_;
};

/// One device's locks among all assay processes of a machine.
struct Lease {
  Lease(const std::string& folder, const std::string& uuid);

  FileLock use;
  FileLock turn;  ///< held by the process that is next in line; nobody else may then take `use`
};

/// Creates the folder, open to all users. Throws InputError.
void prepare_lease_folder(const std::string& folder);

}  // namespace assay::schedule
