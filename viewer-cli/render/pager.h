#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "lib/base/file.h"

namespace shaderlog::cli {

// While it exists, what an Output writes to stdout goes through the user's pager, if stdout is a terminal.
// Stdout itself stays that terminal, so colours and widths are chosen as without a pager.
//
// The pager starts with the first output. Notices for the terminal then wait until it has ended, since they
// would draw over its screen. There may be only one Pager, in a process with one thread.
class Pager {
 public:
  Pager();
  Pager(const Pager&) = delete;
  // Waits for the user to quit the pager.
  ~Pager();

  // Returns the descriptor to write to in place of `fd`. Asking about stdout starts the pager.
  static int Redirect(int fd);
  static bool IsShowing();

 private:
  void Start();
  // Ends the pager's input, waits for it, and prints the held notices. Returns its status from waitpid(). It
  // is safe in a signal handler.
  int Finish() const;
  static void OnFatalSignal(int signal);

  std::optional<std::string> command_;
  pid_t pid_ = 0;
  int input_ = -1;
  UniqueFd held_notices_;  // A file, so that a signal handler can read it.
};

}  // namespace shaderlog::cli
