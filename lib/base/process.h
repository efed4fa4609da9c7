// Starting other programs, and telling how they fare.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace shaderlog {

struct SpawnOptions {
  int stdout_fd = -1;  // In place of ours, if given.
  int stderr_fd = -1;
  // In a session of its own, in the root folder, with none of our descriptors, nor our signal settings.
  bool detached = false;
  std::optional<sigset_t> signal_mask;
};

// Starts `arguments[0]`, looked up in $PATH, in this process's environment less the kSecretVariables.
// Throws a SystemError if it can't.
pid_t Spawn(std::vector<std::string> arguments, const SpawnOptions& options);

// Whether a signal or a debugger has stopped it. False if that can't be told.
bool IsSuspended(pid_t pid);

// "SIGSEGV"
std::string SignalName(int signal);
// "exited with status 1" or "was killed by SIGSEGV", for a status from waitpid().
std::string DescribeExit(int wait_status);

}  // namespace shaderlog
