// A stand-in for libascendcl.so. Queued work is done only when its stream is waited for, on a clock of the stream's
// own. Settings that name an NPU take its place among the cards, and concern the copies between it and another.

#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "ascend_node.hpp"
#include "vendors/ascend/acl_api.hpp"

using namespace stand_in;

namespace assay::ascend::acl {
namespace {

constexpr int host = -1;

struct Memory {
  int device;
  std::size_t bytes;
};
struct Stream {
  int device;
  double seconds = 0;
  long peer_copies = 0;
  std::vector<std::function<int()>> work;
};
struct Event {
  int device;
  bool time_line;
  double seconds = -1;
};

struct State {
  bool started = false;
  int current = host;
  std::map<int, long> opened;  ///< how often
  std::set<std::pair<int, int>> enabled;
  std::map<const char*, Memory> memory;
  std::map<void*, Stream*> streams;
  std::map<void*, Event*> events;
} state;

int current() {
  require(state.current != host, "no device is current");
  return state.current;
}

template <class Resource>
Resource& owned(std::map<void*, Resource*>& all, void* handle) {
  require(all.contains(handle) && all[handle]->device == current(), "a stream or event of another device, or none");
  return *all[handle];
}

const Memory& allocation_of(const void* address, std::size_t bytes) {
  const auto* start = static_cast<const char*>(address);
  auto found = state.memory.upper_bound(start);
  require(found != state.memory.begin(), "memory that AscendCL did not allocate");
  --found;
  require(start + bytes <= found->first + found->second.bytes, "a copy past the end of its memory");
  require(reinterpret_cast<std::size_t>(address) % alignment == 0, "an address that is not 64-byte aligned");
  return found->second;
}

int allocate(void** memory, Memory what) {
  if (what.bytes > std::size_t{1} << 30 || ::posix_memalign(memory, alignment, what.bytes) != 0) return no_memory;
  state.memory[static_cast<const char*>(*memory)] = what;
  return 0;
}

int release(void* memory, int device) {
  const auto found = state.memory.find(static_cast<const char*>(memory));
  require(found != state.memory.end() && found->second.device == device, "memory freed in the wrong way");
  for (const auto& [handle, stream] : state.streams)
    require(stream->work.empty() || stream->device != current(), "memory freed under queued work");
  state.memory.erase(found);
  std::free(memory);
  return 0;
}

}  // namespace

int aclInit(const char* /*configuration*/) {
  require(!state.started, "started twice");
  require(std::getenv("ASCEND_RT_VISIBLE_DEVICES") == nullptr, "the devices are renumbered");
  state.started = true;
  return 0;
}

int aclFinalize() {
  require(state.memory.empty() && state.streams.empty() && state.events.empty(),
          "memory, a stream or an event has leaked");
  require(state.opened.empty() && state.enabled.empty(), "a device is still open");
  state = {};
  return 0;
}

const char* aclGetRecentErrMsg() { return "EE9999: made up\nmore"; }

int aclrtGetVersion(std::int32_t* major, std::int32_t* minor, std::int32_t* patch) {
  *major = *minor = *patch = 1;
  return 0;
}

int aclrtGetDeviceCount(std::uint32_t* count) {
  *count = npus();
  return 0;
}

int aclrtSetDevice(std::int32_t device) {
  require(state.started && device >= 0 && device < npus(), "no such device");
  if (setting("denied") == 1) return 507033;
  ++state.opened[state.current = device];
  return 0;
}

int aclrtResetDevice(std::int32_t device) {
  require(state.opened.contains(device), "a device reset that was not open");
  if (--state.opened[device] == 0) state.opened.erase(device);
  state.current = host;
  return 0;
}

int aclrtDeviceCanAccessPeer(std::int32_t* can, std::int32_t device, std::int32_t peer) {
  require(device != peer, "a device is not its own peer");
  *can = setting("peers", 1) == 1 ? 1 : 0;
  return 0;
}

int aclrtDeviceEnablePeerAccess(std::int32_t peer, std::uint32_t flags) {
  require(flags == 0 && peer != current() && state.enabled.emplace(current(), peer).second,
          "peer access enabled wrongly, or twice");
  return 0;
}

int aclrtDeviceDisablePeerAccess(std::int32_t peer) {
  require(state.enabled.erase({current(), peer}) == 1, "peer access was not enabled");
  return 0;
}

int aclrtMalloc(void** memory, std::size_t bytes, int policy) {
  require((policy & high_bandwidth) != 0, "not high-bandwidth memory");
  return allocate(memory, {current(), bytes});
}
int aclrtMallocHost(void** memory, std::size_t bytes) { return current() >= 0 ? allocate(memory, {host, bytes}) : -1; }
int aclrtFree(void* memory) { return release(memory, current()); }
int aclrtFreeHost(void* memory) { return release(memory, host); }

int aclrtMemcpyAsync(void* destination, std::size_t capacity, const void* source, std::size_t bytes, int kind,
                     void* handle) {
  Stream& stream = owned(state.streams, handle);
  const Memory to = allocation_of(destination, capacity), from = allocation_of(source, bytes);
  require(bytes <= capacity, "more bytes than the destination holds");
  require(kind == (from.device == host ? host_to_device
                   : to.device == host ? device_to_host
                                       : device_to_device),
          "the wrong kind of copy");
  require(from.device == current() || to.device == current(), "a copy on a stream of neither end");
  const bool peers = kind == device_to_device && from.device != to.device;
  require(
      !peers || (state.enabled.contains({from.device, to.device}) && state.enabled.contains({to.device, from.device})),
      "peer access is not enabled both ways");
  const auto suffers = [&](const char* name) {
    const int device = logical_id_of(static_cast<int>(setting(name)));
    return peers && (from.device == device || to.device == device);
  };
  const bool late = peers && ++stream.peer_copies % 50 == 0 && suffers("jitter");
  const double seconds = 2e-6 + static_cast<double>(bytes) / 20e9 * (late ? 1.3 : 1) * (suffers("slow") ? 2 : 1);
  const bool flips = suffers("flip"), drops = suffers("drop") && stream.peer_copies == 7;
  const int status = suffers("error_on") ? static_cast<int>(setting("error")) : 0;
  stream.work.emplace_back([=, &stream] {
    if (!drops) std::memcpy(destination, source, bytes);
    if (flips) static_cast<char*>(destination)[bytes - 1] ^= 4;
    stream.seconds += seconds;
    return status;
  });
  return 0;
}

int aclrtCreateStream(void** stream) {
  auto* made = new Stream{current()};
  state.streams[*stream = made] = made;
  return 0;
}

int aclrtDestroyStream(void* stream) {
  require(owned(state.streams, stream).work.empty(), "a stream destroyed under queued work");
  delete state.streams.extract(stream).mapped();
  return 0;
}

int aclrtSynchronizeStreamWithTimeout(void* stream, std::int32_t milliseconds) {
  require(milliseconds > 0, "a wait without a bound");
  std::vector<std::function<int()>>& work = owned(state.streams, stream).work;
  for (const auto& piece : work) {
    if (const int status = piece(); status != 0) return status;
  }
  work.clear();
  return 0;
}

int aclrtCreateEventWithFlag(void** event, std::uint32_t flags) {
  auto* made = new Event{current(), (flags & time_line) != 0};
  state.events[*event = made] = made;
  return 0;
}

int aclrtDestroyEvent(void* event) {
  owned(state.events, event);
  delete state.events.extract(event).mapped();
  return 0;
}

int aclrtRecordEvent(void* handle, void* on) {
  Event& event = owned(state.events, handle);
  Stream& stream = owned(state.streams, on);
  event.seconds = -1;

  stream.work.emplace_back([&] {
    event.seconds = stream.seconds;
    return 0;
  });
  return 0;
}

int aclrtEventElapsedTime(float* milliseconds, void* start, void* end) {
  const Event &first = owned(state.events, start), &last = owned(state.events, end);
  require(first.time_line && last.time_line && first.seconds >= 0 && last.seconds >= 0, "an event without a time");
  *milliseconds = static_cast<float>((last.seconds - first.seconds) * 1e3);
  return 0;
}

}  // namespace assay::ascend::acl
