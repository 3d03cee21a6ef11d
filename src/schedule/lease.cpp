#include "schedule/lease.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace assay::schedule {
namespace {

[[noreturn]] void refuse(const std::string& path) {
  throw InputError(fmt::format("cannot keep leases in {}: {}; give all users of this machine one other --lease-dir",
                               path, std::strerror(errno)));
}

/// Others' processes must never meet a file or folder that the umask has closed to them.
template <class Create>
int without_umask(const Create& create) {
  const mode_t mask = ::umask(0);
  const int result = create();
  ::umask(mask);
  return result;
}

int make_shared_folder(const std::string& path) {
  return without_umask([&] { return ::mkdir(path.c_str(), 01777); });
}

Descriptor open_shared(const std::string& path) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  // In a sticky folder the kernel may refuse O_CREAT on another user's file, so it comes second.
  int file = ::open(path.c_str(), flags);
  if (file < 0 && errno == ENOENT) {
    make_shared_folder(folder_of(path));  // a cleaner of temporary files may have removed it
    file = without_umask([&] { return ::open(path.c_str(), flags | O_CREAT | O_EXCL, 0444); });
    if (file < 0 && errno == EEXIST) file = ::open(path.c_str(), flags);
  }
  if (file < 0) refuse(path);
  return Descriptor(file);
}

bool try_lock(const Descriptor& file, int kind, const std::string& path) {
  if (::flock(file.get(), kind | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) refuse(path);
  return false;
}

/// Runs inside one lease share it out among themselves, through the next level's files.
std::string lock_path(const std::string& folder, const std::string& uuid, std::string_view kind) {
  const auto level = std::ranges::count(split(environment(leased_variable).value_or(""), ','), uuid);
  return fmt::format("{}/{}.{}.{}", folder, replace_all(uuid, "/", "_"), level, kind);
}

}  // namespace

bool FileLock::try_take() {
  if (held()) return true;
  Descriptor file = open_shared(path_);
  if (try_lock(file, LOCK_EX, path_)) file_ = std::move(file);
  return held();
}

bool FileLock::held_elsewhere() const { return !held() && !try_lock(open_shared(path_), LOCK_SH, path_); }

void FileLock::release() {
  if (held()) ::flock(file_.get(), LOCK_UN);  // closing is not enough while forks have the file open
  file_ = Descriptor();
}

Lease::Lease(const std::string& folder, const std::string& uuid)
    : use(lock_path(folder, uuid, "use")), turn(lock_path(folder, uuid, "turn")) {}

void prepare_lease_folder(const std::string& folder) {
  if (make_shared_folder(folder) != 0 && errno != EEXIST) refuse(folder);
}

}  // namespace assay::schedule
