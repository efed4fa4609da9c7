#include "viewer-cli/launch/supervisor.h"

#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "lib/base/process.h"

namespace shaderlog::cli {
namespace {

// Whether the program got its own copy: the terminal signals a whole process group, except that a hangup goes
// to the session's leader alone.
bool ReachedProgramToo(const siginfo_t& signal, pid_t program) {
  if (signal.si_code != SI_KERNEL || getpgid(program) != getpgrp()) return false;
  return signal.si_signo != SIGHUP || getsid(0) != getpid();
}

// Collects every child that has ended, since a daemon that we launched is one too.
std::optional<int> Reap(pid_t program) {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == program) return status;
  }
  return std::nullopt;
}

}  // namespace

int Supervise(const std::vector<std::string>& arguments) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&signals, signal);
  }
  const BlockedSignals blocked(signals);
  const pid_t program = Spawn(arguments, {.signal_mask = blocked.before()});

  std::optional<int> status;
  while (!(status = Reap(program))) {
    siginfo_t signal{};
    if (sigwaitinfo(&signals, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    // A program that signals its own process group mustn't get an echo.
    if (signal.si_pid != program && !ReachedProgramToo(signal, program)) kill(program, signal.si_signo);
  }
  // What is still pending was meant for the program. Later signals end this process as usual.
  const timespec no_wait{};
  while (sigtimedwait(&signals, nullptr, &no_wait) > 0) continue;
  return *status;
}

}  // namespace shaderlog::cli
