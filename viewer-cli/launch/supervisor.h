#pragma once

#include <csignal>
#include <string>
#include <vector>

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

// Runs a program as a stand-in for this process: it shares our streams and terminal, and receives the signals
// that are sent to us. Returns its status from waitpid(), or throws a SystemError if it can't start. Every
// other thread must block all signals.
int Supervise(const std::vector<std::string>& arguments);

}  // namespace shaderlog::cli
