#include "daemon/settings.h"

#include <algorithm>
#include <array>

#include "lib/config/agent_options.h"
#include "lib/config/config_file.h"
#include "lib/config/paths.h"
#include "lib/ipc/socket.h"

namespace shaderlog::daemon {
namespace {

using Period = std::optional<std::chrono::microseconds>;

constexpr std::string_view kPath = "PATH";
constexpr const char* kOff = "off";

bool IsOff(const std::string& text) { return Lowercase(Trim(text)) == kOff; }

uint64_t ParseMaxSize(const std::string& text) {
  const uint64_t bytes = ParseSize(text);
  if (bytes < StoreLimits::kLeastMaxBytes) {
    Fail<UsageError>("{} is under the least size, {}", text, FormatSize(StoreLimits::kLeastMaxBytes));
  }
  return bytes;
}

Period ParsePeriod(const std::string& text) {
  constexpr std::chrono::years kLongest{100};
  if (IsOff(text)) return std::nullopt;
  const std::chrono::microseconds period = ParseDuration(text);
  if (period.count() <= 0 || period > kLongest) Fail<UsageError>("it must be over 0, and at most 100 years");
  return period;
}

std::string Show(const Period& period) { return period ? FormatDuration(*period) : kOff; }

// `field` returns a pointer to the path within the options, whether or not they are const.
template <typename Field>
Setting PathSetting(std::string_view name, std::string_view help, Field field) {
  return {name, kPath, help,
          [field](ServerOptions& options, const std::string& text) {
            if (text.empty()) Fail<UsageError>("the path is empty");
            *field(options) = text;
          },
          [field](const ServerOptions& options) { return *field(options); }};
}

const Setting& SettingFor(const ConfigEntry& entry) {
  const auto found = std::ranges::find(Settings(), entry.key, &Setting::name);
  if (found != Settings().end()) return *found;
  std::vector<std::string_view> names;
  std::ranges::transform(Settings(), std::back_inserter(names), &Setting::name);
  Fail<UsageError>("{}: unknown key '{}'; the keys, which stand in no section, are {}", entry.place,
                   entry.key, Join(names, ", "));
}

}  // namespace

std::span<const Setting> Settings() {
  using Text = const std::string&;
  static const std::array settings{
      PathSetting("socket", "Where this machine's clients connect. Default: under $XDG_RUNTIME_DIR/shaderlog",
                  [](auto& options) { return &options.socket; }),
      PathSetting("data-dir", "Where to keep records. Default: $XDG_STATE_HOME/shaderlog",
                  [](auto& options) { return &options.data_dir; }),
      Setting{"max-size", "SIZE", "Evict the oldest records to stay under this. Default: 4G; at least 64M",
              [](ServerOptions& options, Text text) { options.limits.max_bytes = ParseMaxSize(text); },
              [](const ServerOptions& options) { return FormatSize(options.limits.max_bytes); }},
      Setting{"max-age", "DURATION", "Evict records older than this. Default: off",
              [](ServerOptions& options, Text text) { options.limits.max_age = ParsePeriod(text); },
              [](const ServerOptions& options) { return Show(options.limits.max_age); }},
      Setting{"idle-exit", "DURATION",
              "Exit after this long with no connection and nothing to relay, unless it listens. Default: off",
              [](ServerOptions& options, Text text) { options.idle_exit = ParsePeriod(text); },
              [](const ServerOptions& options) { return Show(options.idle_exit); }},
      Setting{"listen", "HOST:PORT", "Also serve other machines, over TLS and with tokens. Default: off",
              [](ServerOptions& options, Text text) {
                options.remote.listen =
                    IsOff(text) ? std::nullopt : std::optional(HostPort::ParseListener(text));
              },
              [](const ServerOptions& options) {
                return options.remote.listen ? options.remote.listen->ToString() : kOff;
              }},
      PathSetting("tls-cert",
                  "The certificate, or a chain, in PEM. Default: server.crt in ~/.config/shaderlog",
                  [](auto& options) { return &options.remote.certificate; }),
      PathSetting("tls-key", "Its key, in PEM. Default: server.key there",
                  [](auto& options) { return &options.remote.key; }),
      PathSetting("read-token-file", "The tokens for reading, one to a line. Default: read.token there",
                  [](auto& options) { return &options.remote.read_tokens; }),
      PathSetting("write-token-file", "The tokens for sending runs. Default: write.token there",
                  [](auto& options) { return &options.remote.write_tokens; }),
      Setting{"max-open-runs", "N", "How many unfinished runs each write token may have. Default: 4096",
              [](ServerOptions& options, Text text) {
                options.remote.max_open_runs = ParseNumber(text);
                if (options.remote.max_open_runs == 0) Fail<UsageError>("it must be at least 1");
              },
              [](const ServerOptions& options) { return std::to_string(options.remote.max_open_runs); }},
      Setting{"log-level", "LEVEL",
              "The least that the daemon's own log shows: debug, info, warn or error. Default: info",
              [](ServerOptions& options, Text text) { options.log_level = kLogLevelNames.Parse(text); },
              [](const ServerOptions& options) { return std::string(kLogLevelNames[options.log_level]); }}};
  return settings;
}

Configuration::Configuration(std::optional<std::string> file,
                             const std::map<std::string_view, std::string>& flags) {
  options_.socket = DefaultSocketPath();
  options_.remote = {.certificate = ConfigPath(kCertificateFile),
                     .key = ConfigPath(kKeyFile),
                     .read_tokens = ConfigPath(TokenFile(Access::kRead)),
                     .write_tokens = ConfigPath(TokenFile(Access::kWrite))};
  if (!file) file = ConfigFile::Find();
  if (file) ReadFile(*file);
  for (const Setting& setting : Settings()) {
    const std::string variable = VariableFor(setting.name);
    if (const auto flag = flags.find(setting.name); flag != flags.end()) {
      Set(setting, flag->second, fmt::format("--{}", setting.name));
    } else if (const auto value = GetEnv(variable)) {
      Set(setting, *value, variable);
    }
  }
  if (options_.data_dir.empty()) options_.data_dir = DefaultDataDir();
}

void Configuration::ReadFile(const std::string& path) {
  const ConfigFile file(path);
  options_.config = path;
  for (const ConfigEntry& entry : file.entries()) {
    const Setting& setting = SettingFor(entry);
    const std::string source = fmt::format("{}: {}", entry.place, entry.key);
    if (!entry.value) Fail<UsageError>("{}: the value must be a {} in quotes", source, setting.type);
    Set(setting, setting.type == kPath ? file.Resolve(*entry.value) : *entry.value, source);
    sources_[setting.name] = entry.place;
  }
}

void Configuration::Set(const Setting& setting, const std::string& value, const std::string& source) {
  try {
    setting.set(options_, value);
  } catch (const UsageError& error) {
    Fail<UsageError>("{}: {}", source, error.what());
  }
  sources_[setting.name] = source;
}

std::string Configuration::Describe() const {
  std::string text;
  for (const Setting& setting : Settings()) {
    const auto source = sources_.find(setting.name);
    text += fmt::format("{:16}  {}  ({})\n", setting.name, Printable(setting.show(options_)),
                        source == sources_.end() ? "default" : Printable(source->second));
  }
  return text;
}

}  // namespace shaderlog::daemon
