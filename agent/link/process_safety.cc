#include "agent/link/process_safety.h"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <string>

#include "lib/base/mutex.h"
#include "lib/base/text.h"
#include "lib/config/launch_report.h"

namespace shaderlog::agent {
namespace {

struct ProcessState {
  Mutex mutex;  // Held across a fork.
  std::set<std::string> printed GUARDED_BY(mutex);
  std::set<std::string> reported GUARDED_BY(mutex);
  std::set<int> private_fds GUARDED_BY(mutex);
  bool is_forked_child = false;  // Set while the child has only one thread.
};

ProcessState& TheProcess();

void BeforeFork() ACQUIRE(TheProcess().mutex) { TheProcess().mutex.Lock(); }

void AfterForkInParent() RELEASE(TheProcess().mutex) { TheProcess().mutex.Unlock(); }

void AfterForkInChild() RELEASE(TheProcess().mutex) {
  TheProcess().is_forked_child = true;
  for (const int fd : TheProcess().private_fds) close(fd);
  TheProcess().private_fds.clear();
  TheProcess().mutex.Unlock();
}

// Never destroyed: the program may still call in from its own static destructors.
ProcessState& TheProcess() {
  static ProcessState* const process = [] {
    auto* created = new ProcessState;
    pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
    return created;
  }();
  return *process;
}

// Blocks every signal in this thread while it lives.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Takes back the SIGPIPE that a failed write has just left pending.
void DiscardSigpipe() {
  sigset_t pipe;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  const timespec no_wait{};
  sigtimedwait(&pipe, nullptr, &no_wait);
}

// Returns whether the process has yet to report this reason, and remembers it.
bool IsNewReason(std::string_view reason) noexcept try {
  const MutexLock lock(TheProcess().mutex);
  return TheProcess().reported.emplace(reason).second;
} catch (const std::exception&) {
  return true;  // Out of memory. Twice is better than never.
}

}  // namespace

void PrintNoticeOnce(std::string_view text) noexcept try {
  constexpr size_t kMaxLines = 200;
  const std::string line = fmt::format("shaderlog: {}\n", Printable(text));
  {
    ProcessState& process = TheProcess();
    const MutexLock lock(process.mutex);
    if (process.printed.size() == kMaxLines || !process.printed.insert(line).second) return;
  }
  const SignalsBlocked blocked;
  if (write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EPIPE) DiscardSigpipe();
} catch (const std::exception&) {
  // Out of memory, with no way left to say so.
}

void ReportUncaptured(std::string_view reason) noexcept {
  if (IsNewReason(reason)) ReportToLaunch(LaunchEvent::kUncaptured, {}, reason);
  PrintNoticeOnce(reason);
}

std::thread StartThread(const char* name, std::function<void()> body) {
  const SignalsBlocked inherited;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    try {
      body();
    } catch (const std::exception& error) {
      ReportUncaptured(fmt::format("capture has stopped: {}", error.what()));
    }
  });
}

bool IsForkedChild() { return TheProcess().is_forked_child; }

ClosedInChildren::ClosedInChildren(int fd) : fd_(fd) {
  const MutexLock lock(TheProcess().mutex);
  TheProcess().private_fds.insert(fd);
}

ClosedInChildren::~ClosedInChildren() {
  const MutexLock lock(TheProcess().mutex);
  TheProcess().private_fds.erase(fd_);
}

}  // namespace shaderlog::agent
