#pragma once

// For http_client.cpp alone: it brings Asio in.

#include <sys/socket.h>

#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstring>
#include <optional>
#include <utility>

namespace assay::inference {

/// A TCP stream that knows when the kernel received what was read last. So a token's time does not include its wait
/// for this process to be scheduled, or to get through the other streams.
class StampedSocket
    : public boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type> {
 public:
  explicit StampedSocket(boost::asio::io_context& io) : basic_stream_socket(io.get_executor()) {}

  /// Once connected.
  void prepare() {
    const int on = 1;
    ::setsockopt(native_handle(), SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
    ::setsockopt(native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  /// In seconds. Some sandboxes' kernels do not tell.
  std::optional<double> age() const {
    if (stamp_.tv_sec == 0) return std::nullopt;
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    return static_cast<double>(now.tv_sec - stamp_.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec - stamp_.tv_nsec);
  }

  template <class Handler>
  void async_read_some(boost::asio::mutable_buffer buffer, Handler&& handler) {
    if (buffer.size() == 0) return basic_stream_socket::async_read_some(buffer, std::forward<Handler>(handler));
    async_wait(wait_read,
               [this, buffer, done = std::forward<Handler>(handler)](boost::system::error_code error) mutable {
                 const std::size_t size = error ? 0 : receive_now(buffer, error);
                 if (error == boost::asio::error::would_block) return async_read_some(buffer, std::move(done));
                 done(error, size);
               });
  }

 private:
  std::size_t receive_now(boost::asio::mutable_buffer buffer, boost::system::error_code& error) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control;
    iovec bytes{buffer.data(), buffer.size()};
    msghdr message{.msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    const ssize_t size = ::recvmsg(native_handle(), &message, MSG_DONTWAIT);
    if (size <= 0) {
      error = size == 0 ? boost::asio::error::eof : boost::system::error_code(errno, boost::system::system_category());
      return 0;
    }
    stamp_ = {};
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_TIMESTAMPNS)
      std::memcpy(&stamp_, CMSG_DATA(header), sizeof stamp_);
    return size;
  }

  timespec stamp_{};
};

}  // namespace assay::inference
