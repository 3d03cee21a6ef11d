#include "os/remote_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"
#include "os/subprocess.hpp"

namespace assay {
namespace {

std::size_t size_of(const Descriptor& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

}  // namespace

RemoteProcess::RemoteProcess(const Options& options)
    : output_(::memfd_create("output", MFD_CLOEXEC)), errors_(::memfd_create("errors", MFD_CLOEXEC)) {
  std::vector<std::string> words = options.command;
  const auto path = contains(words.at(0), "/") ? words[0] : find_program(words[0]);
  if (!path) throw Failure(Outcome::Unavailable, words[0] + " is not installed");
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{-1, -1};
  if (!options.input_file.empty()) {
    ends[0] = ::open(options.input_file.c_str(), O_RDONLY | O_CLOEXEC);
  } else if (::pipe2(ends.data(), O_CLOEXEC) == 0) {
    input_ = Descriptor(ends[1]);
  }
  const Descriptor far_end(ends[0]);
  pid_ = far_end && output_ && errors_ ? ::fork() : -1;
  if (pid_ < 0) throw Failure(Outcome::Unavailable, fmt::format("cannot start {}: {}", *path, std::strerror(errno)));
  if (pid_ > 0) {
    // A full pipe must not hold us up; the reader then finds its input cut short.
    if (input_ && ::fcntl(input_.get(), F_SETFL, O_NONBLOCK) == 0 && !write_all(input_.get(), options.input))
      end_input();
    return;
  }
  ::setsid();
  for (const int number : {SIGPIPE, SIGTERM}) std::signal(number, SIG_DFL);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  ::dup2(far_end.get(), STDIN_FILENO);
  if (!options.shares_outputs) {
    ::dup2(output_.get(), STDOUT_FILENO);
    ::dup2(errors_.get(), STDERR_FILENO);
  }
  ::execv(path->c_str(), arguments.data());
  ::_exit(127);
}

RemoteProcess::~RemoteProcess() {
  end_input();
  for (const int number : {SIGTERM, SIGKILL}) {
    signal(number);
    for (int naps = 0; naps < 50 && !exit_status(); ++naps) real_clock().sleep(0.01);
  }
}

std::optional<int> RemoteProcess::exit_status() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

void RemoteProcess::signal(int number) {
  if (!exit_status()) ::kill(pid_, number);
}

std::string RemoteProcess::output() const {
  std::string bytes(size_of(output_), '\0');
  bytes.resize(std::max<ssize_t>(::pread(output_.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

std::string RemoteProcess::errors() const { return read_tail(errors_.get()).value_or(""); }

std::size_t RemoteProcess::bytes_printed() const { return size_of(output_) + size_of(errors_); }

void allow_many_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace assay
