#include "viewer-cli/client/daemon_launch.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <filesystem>
#include <thread>

#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/config/config_file.h"
#include "lib/config/paths.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Long enough to rebuild a damaged catalog.
constexpr auto kStartTimeout = 120s;
// A daemon also exits because another holds the store. That one may be about to listen, or about to go, so
// only several failures, with a wait after each, are final.
constexpr int kAttempts = 3;
constexpr auto kWaitForRival = 600ms;
constexpr auto kPollInterval = 5ms;

std::vector<std::string> DaemonCommand(const Places& places) {
  std::vector<std::string> words{InstalledPath("shaderlogd"),
                                 "--socket",
                                 places.socket(),
                                 "--data-dir",
                                 places.data_dir(),
                                 "--idle-exit",
                                 "10m"};
  if (const std::optional<std::string> file = ConfigFile::Find())
    words.insert(words.end(), {"--config", *file});
  // A scratch store is neither to be served to other machines, nor to take the real one's port.
  if (places.has_own_store()) words.insert(words.end(), {"--listen", "off"});
  return words;
}

// One try at starting a daemon, which outlives this object and this process.
class Attempt {
 public:
  explicit Attempt(const Places& places)
      : socket_(places.socket()),
        log_path_(fs::path(places.data_dir()) / "daemon.log"),
        log_(OpenFile(log_path_, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW)),
        log_start_(FileSize(log_)),
        pid_(Spawn(DaemonCommand(places), {.stdout_fd = OpenFile("/dev/null", O_WRONLY).get(),
                                           .stderr_fd = log_.get(),
                                           .detached = true})) {}

  // None if the daemon exited, and no other took its place.
  std::optional<Client> AwaitSocket() {
    for (auto deadline = Clock::now() + kStartTimeout; Clock::now() < deadline;) {
      if (std::optional<Client> client = Client::Connect(socket_)) return client;
      if (!exited_ && waitpid(pid_, &wait_status_, WNOHANG) != 0) {
        exited_ = true;
        deadline = Clock::now() + kWaitForRival;
      }
      std::this_thread::sleep_for(kPollInterval);
    }
    if (!exited_) Fail("the daemon started, but doesn't listen at {}; see {}", socket_, log_path_);
    return std::nullopt;
  }

  // The daemon's last line, or else how it ended.
  std::string Reason() const {
    const std::string said = ReadAt(log_, log_start_, 64 << 10);
    std::string_view last_line = Split(Trim(said), '\n').back();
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

void WarnOfOtherStore(Client& client, const Places& places) {
  const std::string data_dir = client.AskOne<DaemonStatus>(StatusRequest{}).data_dir;
  std::error_code unknown;
  if (fs::equivalent(data_dir, places.data_dir(), unknown)) return;
  PrintNotice(
      fmt::format("ignoring --data-dir: the daemon at {} already serves {}; add a --socket to start another",
                  places.socket(), data_dir));
}

}  // namespace

Client ConnectOrLaunch(const Places& places) {
  if (places.reads_server()) return Client::Connect(places.endpoint()).value();
  if (std::optional<Client> client = Client::Connect(places.socket())) {
    if (places.data_dir_was_given()) WarnOfOtherStore(*client, places);
    return std::move(*client);
  }
  MakePrivateFolder(places.data_dir());
  for (int attempts = 1;; ++attempts) {
    Attempt attempt(places);
    if (std::optional<Client> client = attempt.AwaitSocket()) return std::move(*client);
    if (attempts == kAttempts) Fail("can't start the daemon: {}", attempt.Reason());
  }
}

}  // namespace shaderlog::cli
