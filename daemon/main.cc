// shaderlogd: takes records from agents, keeps them, and answers viewers.
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "daemon/server/server.h"
#include "manual/manual_flag.h"
#include "proto/places.h"
#include "proto/socket.h"

namespace shaderlog::daemon {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

uint64_t ParseMaxSize(const std::string& text) {
  const uint64_t bytes = ParseSize(text);
  if (bytes < StoreLimits::kLeastMaxBytes) {
    Fail<UsageError>("{} is under the least size, {}", text, FormatSize(StoreLimits::kLeastMaxBytes));
  }
  return bytes;
}

std::chrono::microseconds ParsePeriod(const std::string& text) {
  constexpr std::chrono::years kLongest{100};
  const std::chrono::microseconds period = ParseDuration(text);
  if (period.count() <= 0 || period > kLongest) Fail<UsageError>("it must be over 0, and at most 100 years");
  return period;
}

std::string ParsePath(const std::string& text) {
  if (text.empty()) Fail<UsageError>("the path is empty");
  return text;
}

template <typename T, typename Parse>
void AddOption(CLI::App& app, const std::string& flag, const char* type, T& value, Parse parse,
               const char* help) {
  const auto store = [&value, flag, parse](const std::string& text) {
    try {
      value = parse(text);
    } catch (const UsageError& error) {
      Fail<UsageError>("{}: {}", flag, error.what());
    }
  };
  app.add_option_function<std::string>(flag, store, help)->type_name(type);
}

// Returns nothing after --help or --version.
std::optional<ServerOptions> ParseArguments(int argc, char** argv) {
  ServerOptions options;
  CLI::App app(
      "Keeps the records that shaders log, and answers the shaderlog command. Runs in the foreground.",
      "shaderlogd");
  AddOption(app, "--socket", "PATH", options.socket, ParsePath,
            "Where to listen. Default: $SHADERLOG_SOCKET, else under $XDG_RUNTIME_DIR/shaderlog");
  AddOption(app, "--data-dir", "PATH", options.data_dir, ParsePath,
            "Where to keep records. Default: $SHADERLOG_DATA_DIR, else $XDG_STATE_HOME/shaderlog");
  AddOption(app, "--max-size", "SIZE", options.limits.max_bytes, ParseMaxSize,
            "Evict the oldest records to stay under this. Default: 4G; at least 64M");
  AddOption(app, "--max-age", "DURATION", options.limits.max_age, ParsePeriod,
            "Evict records older than this");
  AddOption(app, "--idle-exit", "DURATION", options.idle_exit, ParsePeriod,
            "Exit after this long with no connection");
  app.set_version_flag("--version", "shaderlogd " SHADERLOG_VERSION);
  manual::AddManualFlag(app);
  app.footer("Example:\n  shaderlogd --max-size 20G --max-age 7d");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    Fail<UsageError>("{}; see shaderlogd --help", error.what());
  }
  if (options.socket.empty()) options.socket = DefaultSocketPath();
  if (options.data_dir.empty()) options.data_dir = DefaultDataDir();
  return options;
}

void PrepareProcess() {
  umask(0077);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then just a full disk.
  // Each connection takes up to three descriptors.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
#ifdef __GLIBC__
  // Batches come and go by the thousand each second. By default, each would fault its pages in afresh.
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  mallopt(M_ARENA_MAX, 16);
#endif
}

int Main(int argc, char** argv) {
  try {
    const std::optional<ServerOptions> options = ParseArguments(argc, argv);
    if (!options) return 0;
    PrepareProcess();
    RunServer(*options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "shaderlogd: %s\n", error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kExitUsage : kExitFailure;
  }
}

}  // namespace
}  // namespace shaderlog::daemon

int main(int argc, char** argv) { return shaderlog::daemon::Main(argc, argv); }
