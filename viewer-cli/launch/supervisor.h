#pragma once

#include <csignal>
#include <string>
#include <vector>

namespace shaderlog::cli {

// Blocks signals in this thread for its own lifetime. Threads started meanwhile keep them blocked.
class BlockedSignals {
 public:
  explicit BlockedSignals(const sigset_t& signals) { pthread_sigmask(SIG_BLOCK, &signals, &before_); }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  const sigset_t& before() const { return before_; }

 private:
  sigset_t before_{};
};

// Runs a program in this one's place: it has our streams and terminal, and gets the signals sent to us.
// Returns its status from waitpid(), or throws a SystemError if it can't start. Every other thread must
// block all signals.
int Supervise(const std::vector<std::string>& arguments);

}  // namespace shaderlog::cli
