// Printing, threads and descriptors that are safe to use inside someone else's process.
#pragma once

#include <functional>
#include <string_view>
#include <thread>

namespace shaderlog::agent {

// Prints "shaderlog: TEXT" on stderr, unless this process has printed it before.
void PrintNoticeOnce(std::string_view text) noexcept;

// Says why something isn't captured, where no run can carry a notice. It prints as PrintNoticeOnce does, and
// tells `shaderlog run`.
void ReportUncaptured(std::string_view reason) noexcept;

// Starts a thread that never receives the program's signals. If `body` throws, the thread reports the error
// and ends.
std::thread StartThread(const char* name, std::function<void()> body);

// Whether this is the child of a fork. It has the agent's memory but not its threads, and must leave both
// alone.
bool IsForkedChild();

// The reason to report for what such a child logs.
constexpr std::string_view kForkedChildReason =
    "this process is a fork of one that was being captured, so its records are missing; have it call exec, "
    "or "
    "fork before the first device is made";

// Closes a descriptor in every child forked while this lives, so that a socket ends when the program does.
class ClosedInChildren {
 public:
  explicit ClosedInChildren(int fd);
  ClosedInChildren(const ClosedInChildren&) = delete;
  ClosedInChildren& operator=(const ClosedInChildren&) = delete;
  ~ClosedInChildren();

 private:
  int fd_;
};

}  // namespace shaderlog::agent
