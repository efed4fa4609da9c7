// shaderlogd: takes records from agents, keeps them, and answers viewers.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <sstream>

#include "daemon/settings.h"
#include "lib/base/columns.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/heap.h"
#include "lib/manual/fit_help.h"
#include "lib/manual/manual_flag.h"

namespace shaderlog::daemon {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

// Returns nothing after --help, --version or --check.
std::optional<ServerOptions> ParseArguments(int argc, char** argv) {
  CLI::App app(
      "Keeps the records that shaders log, and answers the shaderlog command. Runs in the foreground.",
      "shaderlogd");
  std::optional<std::string> file;
  app.add_option_function<std::string>(
         "--config", [&](const std::string& path) { file = path; },
         "The TOML file of settings. Default: $SHADERLOG_CONFIG, else ~/.config/shaderlog/shaderlogd.toml")
      ->type_name("FILE");
  const CLI::Option* check =
      app.add_flag("--check")->description("Show each setting and where it comes from, then exit");
  std::map<std::string_view, std::string> flags;
  for (const Setting& setting : Settings()) {
    const auto keep = [&](const std::string& value) { flags[setting.name] = value; };
    app.add_option_function<std::string>(fmt::format("--{}", setting.name), keep, std::string(setting.help))
        ->type_name(std::string(setting.type))
        ->group("Settings");
  }
  app.set_version_flag("--version", "shaderlogd " SHADERLOG_VERSION);
  const manual::Details details{{&app,
                                 "shaderlogd stores the records that programs under shaderlog send it, and "
                                 "answers the shaderlog command's "
                                 "queries. It needs no configuration. It keeps its store under --max-size by "
                                 "evicting the oldest records.\n"
                                 "A shaderlog command that finds no daemon starts one, which exits after ten "
                                 "idle minutes. Started by hand or "
                                 "by systemd, it runs in the foreground. With --listen it also takes runs "
                                 "from other machines, over TLS."}};
  manual::AddManualFlag(app, details);
  app.footer(
      "Each setting is also a key of the file, such as max-size, and a variable, such as "
      "SHADERLOG_MAX_SIZE.\nFlags override variables, and those the file.\n\n"
      "Examples:\n  shaderlogd --max-size 20G --max-age 7d\n  shaderlogd --listen :7243");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    WriteAll(STDOUT_FILENO, manual::FitHelp(text.str(), TerminalWidth(STDOUT_FILENO)));
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    Fail<UsageError>("{}; see shaderlogd --help", error.what());
  }
  const Configuration configuration(file, flags);
  if (check->count() == 0) return configuration.options();
  WriteAll(STDOUT_FILENO, configuration.Describe());
  return std::nullopt;
}

void PrepareProcess() {
  umask(0077);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then acts like a full disk.
  // Each connection takes up to three descriptors.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  KeepHeapForBatches();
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
