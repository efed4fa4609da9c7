#include "lib/client/daemon_launch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/config/config_file.h"
#include "lib/config/paths.h"
#include "lib/ipc/daemon_presence.h"

namespace shaderlog::client {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Long enough to rebuild a damaged catalog.
constexpr auto kStartTimeout = 120s;
// A new daemon also exits if another one holds the store, and that one may be about to listen or to exit. So
// a launch is tried several times, and waits for the other daemon after each failure.
constexpr int kAttempts = 3;
constexpr auto kOtherDaemonTimeout = 600ms;
// A daemon replaces its socket within a second. One that is stopping may first have a salvage to finish.
constexpr auto kNoSocketTimeout = 20s;
constexpr auto kPollInterval = 5ms;

std::vector<std::string> DaemonCommand(const Endpoints& endpoints, const std::string& daemon_program) {
  std::vector<std::string> words{daemon_program, "--socket",           endpoints.socket(),
                                 "--data-dir",   endpoints.data_dir(), "--idle-exit",
                                 "10m"};
  if (const std::optional<std::string> file = ConfigFile::Find())
    words.insert(words.end(), {"--config", *file});
  // A scratch store must not be served to other machines, nor take the real store's port.
  if (endpoints.has_own_store()) words.insert(words.end(), {"--listen", "off"});
  return words;
}

// The daemon of a read-only store logs to memory, from where its reason for not starting can still be read.
UniqueFd OpenDaemonLog(const std::string& path) try {
  return OpenFile(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW);
} catch (const SystemError& error) {
  if (error.code() != EACCES && error.code() != EPERM && error.code() != EROFS) throw;
  UniqueFd memory(memfd_create("daemon.log", MFD_CLOEXEC));
  if (!memory) throw;
  return memory;
}

bool HasDaemon(const Endpoints& endpoints) try {
  const std::string& socket = endpoints.socket();
  return IsDaemonPresent(FolderOfSocket(socket), socket) || IsDaemonPresent(endpoints.data_dir(), socket);
} catch (const UsageError&) {
  return false;  // The user has no data folder.
}

// One attempt to start a daemon. The daemon outlives this object and this process.
class LaunchAttempt {
 public:
  LaunchAttempt(const Endpoints& endpoints, const std::string& daemon_program)
      : socket_(endpoints.socket()),
        log_path_(fs::path(endpoints.data_dir()) / "daemon.log"),
        log_(OpenDaemonLog(log_path_)),
        log_start_(FileSize(log_)),
        pid_(Spawn(DaemonCommand(endpoints, daemon_program),
                   {.stdout_fd = OpenFile("/dev/null", O_WRONLY).get(),
                    .stderr_fd = log_.get(),
                    .detached = true})) {}

  // Returns nothing if the daemon exited and no other took its place.
  std::optional<Client> AwaitSocket(Listener& listener) {
    for (auto deadline = Clock::now() + kStartTimeout; Clock::now() < deadline;) {
      if (std::optional<Client> client = Client::Connect(socket_, listener)) return client;
      if (!exited_ && waitpid(pid_, &wait_status_, WNOHANG) != 0) {
        exited_ = true;
        deadline = Clock::now() + kOtherDaemonTimeout;
      }
      std::this_thread::sleep_for(kPollInterval);
    }
    if (!exited_) Fail("the daemon started, but doesn't listen at {}; see {}", socket_, log_path_);
    return std::nullopt;
  }

  // Returns the daemon's last line of output, or else how it ended.
  std::string Reason() const {
    const std::string output = ReadAt(log_, log_start_, 64 << 10);
    std::string_view last_line = Split(Trim(output), '\n').back();
    if (constexpr std::string_view kName = "shaderlogd: "; last_line.starts_with(kName)) {
      last_line.remove_prefix(kName.size());
    }
    return last_line.empty() ? "it " + DescribeExit(wait_status_) : std::string(last_line);
  }

 private:
  std::string socket_, log_path_;
  UniqueFd log_;
  uint64_t log_start_;
  pid_t pid_;
  bool exited_ = false;
  int wait_status_ = 0;
};

void WarnOfOtherStore(Client& client, const Endpoints& endpoints) {
  const std::string data_dir = client.AskOne<DaemonStatus>(StatusRequest{}).data_dir;
  std::error_code unknown;
  if (fs::equivalent(data_dir, endpoints.data_dir(), unknown)) return;
  client.listener().OnNotice(
      fmt::format("ignoring --data-dir: the daemon at {} already serves {}; add a --socket to start another",
                  endpoints.socket(), data_dir));
}

}  // namespace

std::optional<Client> ConnectIfRunning(const Endpoints& endpoints, Listener& listener) {
  const Clock::time_point deadline = Clock::now() + kNoSocketTimeout;
  while (true) {
    if (std::optional<Client> client = Client::Connect(endpoints.socket(), listener)) return client;
    if (!HasDaemon(endpoints)) return std::nullopt;
    if (Clock::now() >= deadline) {
      Fail("a daemon is running, but has no socket at {}; is it suspended?", endpoints.socket());
    }
    std::this_thread::sleep_for(kPollInterval);
  }
}

Client ConnectOrLaunch(const Endpoints& endpoints, const std::string& daemon_program, Listener& listener) {
  if (endpoints.reads_server()) return Client::Connect(endpoints.endpoint(), listener).value();
  if (std::optional<Client> client = ConnectIfRunning(endpoints, listener)) {
    if (endpoints.data_dir_was_given()) WarnOfOtherStore(*client, endpoints);
    return std::move(*client);
  }
  MakePrivateFolder(endpoints.data_dir());
  for (int attempts = 1;; ++attempts) {
    LaunchAttempt attempt(endpoints, daemon_program);
    if (std::optional<Client> client = attempt.AwaitSocket(listener)) return std::move(*client);
    if (attempts == kAttempts) Fail("can't start the daemon: {}", attempt.Reason());
  }
}

}  // namespace shaderlog::client
