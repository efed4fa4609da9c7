#include "lib/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/secret_variables.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog {
namespace {

std::vector<char*> EnvironmentWithoutSecrets() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (std::ranges::count(kSecretVariables, name) == 0) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

// Owns the attributes and file actions for one call of posix_spawnp.
class SpawnPlan {
 public:
  explicit SpawnPlan(const SpawnOptions& options) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
    if (options.stdin_fd >= 0) posix_spawn_file_actions_adddup2(&actions_, options.stdin_fd, STDIN_FILENO);
    if (options.stdout_fd >= 0) posix_spawn_file_actions_adddup2(&actions_, options.stdout_fd, STDOUT_FILENO);
    if (options.stderr_fd >= 0) posix_spawn_file_actions_adddup2(&actions_, options.stderr_fd, STDERR_FILENO);
    if (options.detached) {
      Detach();
    } else if (options.signal_mask) {
      posix_spawnattr_setsigmask(&attributes_, &*options.signal_mask);
      posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK);
    }
  }
  SpawnPlan(const SpawnPlan&) = delete;
  ~SpawnPlan() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  pid_t Start(char* const* argv) const {
    pid_t pid = 0;
    const int error =
        posix_spawnp(&pid, argv[0], &actions_, &attributes_, argv, EnvironmentWithoutSecrets().data());
    if (error != 0) throw SystemError(error, fmt::format("run {}", argv[0]));
    return pid;
  }

 private:
  void Detach() {
    posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions_, "/");
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

struct ProcessStatus {
  char state = 0;
  uint64_t flags = 0;
  uint64_t pending_signals = 0;
};

std::optional<ProcessStatus> ReadStatus(pid_t pid) try {
  // See proc(5). The fields are counted from the state, which follows the program's name.
  constexpr size_t kFlagsField = 6, kPendingSignalsField = 28;
  const std::string text = ReadFile(fmt::format("/proc/{}/stat", pid), 4 * kKiB);
  const std::vector<std::string_view> fields =
      Split(Trim(std::string_view(text).substr(text.rfind(')') + 1)), ' ');
  if (fields.size() <= kPendingSignalsField) return std::nullopt;
  return ProcessStatus{fields[0].front(), ParseNumber(fields[kFlagsField]),
                       ParseNumber(fields[kPendingSignalsField])};
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

pid_t Spawn(std::vector<std::string> arguments, const SpawnOptions& options) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // The kernel discards exit statuses while SIGCHLD is ignored.
  return SpawnPlan(options).Start(argv.data());
}

bool IsSuspended(pid_t pid) {
  const std::optional<ProcessStatus> status = ReadStatus(pid);
  return status && (status->state == 'T' || status->state == 't');
}

bool IsDeadOrDying(pid_t pid) {
  constexpr uint64_t kExiting = 0x4, kSignaled = 0x400;  // The kernel's PF_EXITING and PF_SIGNALED.
  const std::optional<ProcessStatus> status = ReadStatus(pid);
  // The kernel turns any fatal signal into a SIGKILL for each thread.
  return !status || (status->pending_signals & (1U << (SIGKILL - 1))) != 0 ||
         (status->flags & (kExiting | kSignaled)) != 0;
}

std::string SignalName(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string DescribeExit(int wait_status) {
  if (WIFSIGNALED(wait_status)) return "was killed by " + SignalName(WTERMSIG(wait_status));
  return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
}

}  // namespace shaderlog
