// Starts other programs, and describes their state.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace shaderlog {

struct SpawnOptions {
  int stdin_fd = -1;  // The child inherits this process's stream where one of these is -1.
  int stdout_fd = -1;
  int stderr_fd = -1;
  // A detached child runs in a session of its own, in the root folder. It inherits neither descriptors nor
  // signal settings.
  bool detached = false;
  std::optional<sigset_t> signal_mask;
};

// Starts `arguments[0]`, which is looked up in $PATH. The child gets this process's environment without the
// kSecretVariables. Throws a SystemError if it can't start.
pid_t Spawn(std::vector<std::string> arguments, const SpawnOptions& options);

// Returns whether a signal or a debugger has stopped the process. Returns false if its state can't be read.
bool IsSuspended(pid_t pid);
// Returns whether the process is gone, or is sure to be soon.
bool IsDeadOrDying(pid_t pid);

// Returns a name such as "SIGSEGV".
std::string SignalName(int signal);
// Describes a status from waitpid(): "exited with status 1" or "was killed by SIGSEGV".
std::string DescribeExit(int wait_status);

}  // namespace shaderlog
