#include "lib/ipc/signals.h"

#include <unistd.h>

#include <cerrno>

namespace shaderlog {
namespace {

void DiscardPending(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  const timespec no_wait{};
  sigtimedwait(&only, nullptr, &no_wait);
}

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

bool WriteWithoutSignal(int fd, std::string_view bytes) noexcept {
  const SignalsBlocked blocked;
  const ssize_t written = write(fd, bytes.data(), bytes.size());
  if (written < 0 && (errno == EPIPE || errno == EFBIG)) DiscardPending(errno == EPIPE ? SIGPIPE : SIGXFSZ);
  return written == std::ssize(bytes);
}

}  // namespace shaderlog
