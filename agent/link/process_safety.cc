#include "agent/link/process_safety.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <system_error>

#include "lib/base/error.h"
#include "lib/base/mutex.h"
#include "lib/base/text.h"
#include "lib/config/launch_report.h"
#include "lib/ipc/signals.h"

namespace shaderlog::agent {
namespace {

// The result is zero if the descriptor isn't open.
FileId FileIdOf(int fd) {
  struct stat status {};
  return fstat(fd, &status) == 0 ? FileId(status.st_dev, status.st_ino) : FileId();
}

struct ProcessState {
  const FileId first_stderr = FileIdOf(STDERR_FILENO);
  const UniqueFd no_fd;
  Mutex mutex;  // Held across a fork.
  std::set<std::string> printed GUARDED_BY(mutex);
  std::set<std::string> reported GUARDED_BY(mutex);
  std::set<const PrivateFd*> private_fds GUARDED_BY(mutex);
  bool has_lost_fd GUARDED_BY(mutex) = false;
  bool is_forked_child = false;  // Set while the child has only one thread.
};

ProcessState& TheProcess();

void BeforeFork() ACQUIRE(TheProcess().mutex) { TheProcess().mutex.Lock(); }

void AfterForkInParent() RELEASE(TheProcess().mutex) { TheProcess().mutex.Unlock(); }

void AfterForkInChild() RELEASE(TheProcess().mutex) {
  TheProcess().is_forked_child = true;
  for (const PrivateFd* fd : TheProcess().private_fds) close(fd->get().get());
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

// A program's new descriptors take the lowest free numbers. High above those, ours isn't replaced in the
// moment between a look at its inode and its use.
UniqueFd MoveOutOfTheWay(UniqueFd fd) {
  constexpr int kHighNumber = 512;
  UniqueFd moved(fcntl(fd.get(), F_DUPFD_CLOEXEC, std::min(kHighNumber, getdtablesize() / 2)));
  return moved ? std::move(moved) : std::move(fd);
}

// A program that closes all its descriptors may have opened any file as number 2 since.
bool MayUseStderr() REQUIRES(TheProcess().mutex) {
  const auto is_lost = [](const PrivateFd* fd) { return !fd->get(); };
  return FileIdOf(STDERR_FILENO) == TheProcess().first_stderr ||
         !(TheProcess().has_lost_fd || std::ranges::any_of(TheProcess().private_fds, is_lost));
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
    const MutexLock lock(TheProcess().mutex);
    std::set<std::string>& printed = TheProcess().printed;
    if (!MayUseStderr() || printed.size() == kMaxLines || !printed.insert(line).second) return;
  }
  WriteWithoutSignal(STDERR_FILENO, line);
} catch (const std::exception&) {
  // Out of memory, with no way left to say so.
}

void ReportUncaptured(std::string_view reason) noexcept {
  if (IsNewReason(reason)) ReportToLaunch(LaunchEvent::kUncaptured, {}, reason);
  PrintNoticeOnce(reason);
}

std::thread StartThread(const char* name, std::function<void()> body) try {
  const SignalsBlocked inherited;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    try {
      body();
    } catch (const std::exception& error) {
      ReportUncaptured(fmt::format("capture has stopped: {}", error.what()));
    }
  });
} catch (const std::system_error& error) {
  Fail("can't start a thread ({}); see 'ulimit -u' and 'ulimit -s'", error.what());
}

bool IsForkedChild() { return TheProcess().is_forked_child; }

void GrowDescriptorTable() { MoveOutOfTheWay(UniqueFd(open("/", O_PATH | O_CLOEXEC))); }

PrivateFd::PrivateFd(UniqueFd fd) : fd_(MoveOutOfTheWay(std::move(fd))), file_(FileIdOf(fd_.get())) {
  const MutexLock lock(TheProcess().mutex);
  TheProcess().private_fds.insert(this);
}

PrivateFd::~PrivateFd() {
  const MutexLock lock(TheProcess().mutex);
  TheProcess().private_fds.erase(this);
  if (get()) return;
  TheProcess().has_lost_fd = true;
  std::construct_at(&fd_);  // Forgets the number without closing it.
}

const UniqueFd& PrivateFd::get() const {
  return file_ != FileId() && FileIdOf(fd_.get()) == file_ ? fd_ : TheProcess().no_fd;
}

}  // namespace shaderlog::agent
