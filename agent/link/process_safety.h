// Printing, threads and descriptors that are safe to use inside someone else's process.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string_view>
#include <thread>
#include <utility>

#include "lib/base/file.h"

namespace shaderlog::agent {

// Prints "shaderlog: TEXT" on stderr, unless this process has printed it before.
void PrintNoticeOnce(std::string_view text) noexcept;

// Says why something isn't captured, where no run can carry a notice. It prints as PrintNoticeOnce does, and
// tells `shaderlog run`.
void ReportUncaptured(std::string_view reason) noexcept;

// Starts a thread that never receives the program's signals. If `body` throws, the thread reports the error
// and ends. Throws an Error if it can't start.
std::thread StartThread(const char* name, std::function<void()> body);

// Whether this is the child of a fork. It has the agent's memory but not its threads, and must leave both
// alone.
bool IsForkedChild();

// The reason to report for what such a child logs.
constexpr std::string_view kForkedChildReason =
    "this process is a fork of one that was being captured, so its records are missing; have it call exec, "
    "or "
    "fork before the first device is made";

using FileId = std::pair<dev_t, ino_t>;

// Has the kernel make room for the high numbers of PrivateFds. That takes it about 10 ms once a process has
// threads, and no time before.
void GrowDescriptorTable();

// Owns a descriptor in a program that may close it, and open a file of its own under the same number. It
// knows its file by the inode, so that must be a socket or a memfd. It is closed in every forked child, so
// that a socket ends when the program does.
class PrivateFd {
 public:
  explicit PrivateFd(UniqueFd fd);
  PrivateFd(const PrivateFd&) = delete;
  PrivateFd& operator=(const PrivateFd&) = delete;
  ~PrivateFd();

  // The result is empty if the program has closed it. Ask again for each use.
  const UniqueFd& get() const;

 private:
  UniqueFd fd_;
  const FileId file_;
};

}  // namespace shaderlog::agent
