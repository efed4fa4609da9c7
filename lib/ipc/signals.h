// For code that runs in someone else's process, and must leave its signals as they are.
#pragma once

#include <csignal>
#include <string_view>

namespace shaderlog {

// Blocks every signal in this thread while it lives.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t before_{};
};

// Makes one write(), and returns whether it took all the bytes. It raises no SIGPIPE for a broken pipe, and
// no SIGXFSZ past `ulimit -f`.
bool WriteWithoutSignal(int fd, std::string_view bytes) noexcept;

}  // namespace shaderlog
