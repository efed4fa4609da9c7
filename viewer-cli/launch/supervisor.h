#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "lib/base/process.h"
#include "lib/base/time.h"

namespace shaderlog::cli {

// Blocks signals in this thread for as long as it exists. Threads that start meanwhile keep them blocked.
class BlockedSignals {
 public:
  explicit BlockedSignals(const sigset_t& signals) { pthread_sigmask(SIG_BLOCK, &signals, &before_); }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  const sigset_t& before() const { return before_; }

 private:
  sigset_t before_{};
};

struct ProgramEnd {
  pid_t pid = 0;
  int wait_status = 0;
  Timestamp interrupted = 0;  // When the terminal last sent SIGINT to the program's process group, or 0.
};

// Runs a program as a stand-in for this process: it shares our terminal and other streams, and receives the
// signals that are sent to us. Throws a SystemError if it can't start. Every other thread must block all
// signals.
ProgramEnd Supervise(const std::vector<std::string>& arguments, SpawnOptions streams = {});

}  // namespace shaderlog::cli
