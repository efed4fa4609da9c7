#include "viewer-cli/launch/supervisor.h"

#include <sys/wait.h>
#include <unistd.h>

#include <optional>

namespace shaderlog::cli {
namespace {

// Returns whether the program received the signal too. A terminal signals the whole process group, except
// that a hangup goes only to the session's leader.
bool ReachedProgramToo(const siginfo_t& signal, pid_t program) {
  if (signal.si_code != SI_KERNEL || getpgid(program) != getpgrp()) return false;
  return signal.si_signo != SIGHUP || getsid(0) != getpid();
}

// Reaps the children that have ended, which may include a daemon that we launched. Returns the program's
// status if it is among them.
std::optional<int> Reap(pid_t program) {
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return std::nullopt;
    if (ended == program) return status;
  }
}

}  // namespace

ProgramEnd Supervise(const std::vector<std::string>& arguments, SpawnOptions streams) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&signals, signal);
  }
  const BlockedSignals blocked(signals);
  streams.signal_mask = blocked.before();
  const pid_t program = Spawn(arguments, streams);

  Timestamp interrupted = 0;
  const auto note = [&](const siginfo_t& signal) {
    if (signal.si_signo == SIGINT && signal.si_code == SI_KERNEL) interrupted = Now();
  };
  std::optional<int> status = Reap(program);
  for (; !status; status = Reap(program)) {
    siginfo_t signal{};
    if (sigwaitinfo(&signals, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    note(signal);
    // A program that signals its own process group mustn't get an echo.
    if (signal.si_pid != program && !ReachedProgramToo(signal, program)) kill(program, signal.si_signo);
  }
  // What is still pending was meant for the program. Later signals end this process as usual.
  const timespec no_wait{};
  for (siginfo_t signal{}; sigtimedwait(&signals, &signal, &no_wait) > 0;) note(signal);
  return {program, *status, interrupted};
}

}  // namespace shaderlog::cli
