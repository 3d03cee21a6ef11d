#include "os/blank_pages.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <span>

#include "os/files.hpp"

namespace assay {
namespace {

constexpr std::size_t least_worthwhile = 1 << 20;

void release_in(std::uintptr_t start, std::uintptr_t end) {
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const auto is_blank = [&](const char* bytes) {
    return bytes[0] == 0 && std::memcmp(bytes, bytes + 1, page - 1) == 0;
  };
  for (std::uintptr_t at = (start + page - 1) / page * page; at + page <= end; at += page) {
    const std::uintptr_t first = at;
    while (at + page <= end && is_blank(reinterpret_cast<const char*>(at))) at += page;
    if (at > first) ::madvise(reinterpret_cast<void*>(first), at - first, MADV_DONTNEED);
  }
}

}  // namespace

void release_blank_pages() {
  if (list_folder("/proc/self/task").size() != 1) return;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void*) {
        for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          // Only what lies past the file's part: a page of the file would come back with the file's bytes.
          const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
          if (segment.p_type == PT_LOAD && segment.p_memsz >= segment.p_filesz + least_worthwhile)
            release_in(start + segment.p_filesz, start + segment.p_memsz);
        }
        return 0;
      },
      nullptr);
}

}  // namespace assay
