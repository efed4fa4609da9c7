#include "lib/config/agent_options.h"

#include <functional>

#include "lib/config/route.h"
#include "lib/expression/logpoint.h"
#include "lib/filter/suppressions.h"
#include "lib/ipc/socket.h"
#include "lib/record/limits.h"

namespace shaderlog {
namespace {

template <typename Option>
std::vector<Option> ParseLines(std::string_view lines) {
  std::vector<Option> options;
  for (const std::string_view line : Split(lines, '\n')) options.push_back(Option::Parse(line));
  return options;
}

}  // namespace

std::string VariableFor(std::string_view option) {
  std::string variable = "SHADERLOG_";
  for (const char c : option) variable += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return variable;
}

uint64_t ParseBufferSize(std::string_view text) {
  const uint64_t bytes = ParseSize(text);
  if (bytes < kMinLogCapacity || bytes > kMaxLogCapacity) {
    Fail<UsageError>("'{}' isn't between {} and {}", text, FormatSize(kMinLogCapacity),
                     FormatSize(kMaxLogCapacity));
  }
  return bytes;
}

uint32_t ParseLimit(std::string_view text) {
  constexpr uint64_t kMax = 1'000'000'000;
  const uint64_t limit = ParseNumber(text);
  if (limit == 0 || limit > kMax) Fail<UsageError>("'{}' isn't between 1 and {}", text, Grouped(kMax));
  return static_cast<uint32_t>(limit);
}

std::vector<std::string> ParseExtensions(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view part : Split(text, ',')) {
    const std::string_view name = names.emplace_back(Trim(part));
    if (name != kUnsupportedExtensions && !name.starts_with("VK_"))
      Fail<UsageError>("'{}' is neither a name like VK_EXT_mesh_shader nor '{}'", name,
                       kUnsupportedExtensions);
  }
  return names;
}

AgentOptions AgentOptions::FromEnvironment(std::vector<std::string>& problems) {
  const auto read = [&](std::string_view option, const std::function<void(const std::string&)>& parse) {
    const std::string variable = VariableFor(option);
    try {
      if (const std::optional<std::string> value = GetEnv(variable)) parse(*value);
    } catch (const UsageError& error) {
      problems.push_back(fmt::format("ignoring {}: {}", variable, error.what()));
    }
  };
  AgentOptions options{.socket = DefaultSocketPath()};
  read("launch", [&](const std::string& value) { options.launch = value; });
  read("address", [&](const std::string& value) {
    if (value != kLocalAddress) options.address = HostPort::ParseServer(value).ToString();
  });
  read("buffer-size", [&](const std::string& value) { options.buffer_bytes = ParseBufferSize(value); });
  read("on-full", [&](const std::string& value) { options.on_full = kOnFullNames.Parse(value); });
  read("callback", [&](const std::string& value) { options.callback = value != "0"; });
  read("no-modules", [&](const std::string& value) { options.no_modules = value != "0"; });
  read("off", [&](const std::string& value) { options.starts_off = value != "0"; });
  read("trace", [&](const std::string& value) { options.probes.trace = value != "0"; });
  read("check", [&](const std::string& value) {
    Checks checks;
    checks.Add(value);
    options.probes.checks = checks;
  });
  read("print", [&](const std::string& lines) {
    std::vector<std::string> logpoints;
    for (const std::string_view line : Split(Trim(lines), '\n')) AddLogpoint(logpoints, line);
    options.probes.logpoints = std::move(logpoints);
  });
  read("max-findings", [&](const std::string& value) { options.max_findings = ParseLimit(value); });
  read("max-rounds", [&](const std::string& value) { options.max_rounds = ParseLimit(value); });
  read("suppressions",
       [&](const std::string& lines) { options.suppressions = SuppressionsText(ParseSuppressions(lines)); });
  read("outputs", [&](const std::string& value) { options.outputs = value != "0"; });
  read("hide-extension",
       [&](const std::string& value) { options.hidden_extensions = ParseExtensions(value); });
  read("watch", [&](const std::string& lines) { options.watch.watches = ParseLines<Watch>(lines); });
  read("cursor", [&](const std::string& lines) {
    WatchOptions checked{options.watch.watches, ParseLines<BufferPick>(lines)};
    CheckCursors(checked);
    options.watch = std::move(checked);
  });
  read("watch-every", [&](const std::string& value) { options.watch.every = kWatchEveryNames.Parse(value); });
  for (const FilterKind& kind : FilterKinds()) {
    if (!kind.can_steer_capture) continue;
    read(kind.name, [&](const std::string& lines) {
      std::vector<FilterTerm> terms = options.filter;
      for (const std::string_view line : Split(lines, '\n'))
        terms.push_back({std::string(kind.name), std::string(line)});
      terms = WithNextFrame(std::move(terms), 0);
      CheckCaptureFilter(terms);
      options.filter = std::move(terms);
    });
  }
  return options;
}

std::vector<std::pair<std::string, std::optional<std::string>>> AgentOptions::ToEnvironment() const {
  std::vector<std::pair<std::string, std::optional<std::string>>> variables;
  const auto write = [&](std::string_view option, std::string_view value) {
    variables.emplace_back(VariableFor(option),
                           value.empty() ? std::nullopt : std::optional<std::string>(value));
  };
  write("socket", socket);
  write("launch", launch);
  write("address", address);
  write("buffer-size", std::to_string(buffer_bytes));
  write("on-full", kOnFullNames[on_full]);
  write("callback", callback ? "1" : "");
  write("no-modules", no_modules ? "1" : "");
  write("off", starts_off ? "1" : "");
  write("trace", probes.trace ? "1" : "");
  // An earlier agent ignores a list that names a check that it lacks, but takes "all" for those that it has.
  Checks all;
  all.Add("all");
  write("check", probes.checks == all ? "all" : probes.checks.Text());
  write("print", Join(probes.logpoints, "\n"));
  write("max-findings", max_findings == kDefaultMaxFindings ? "" : std::to_string(max_findings));
  write("max-rounds", max_rounds == kDefaultMaxRounds ? "" : std::to_string(max_rounds));
  write("suppressions", suppressions);
  write("outputs", outputs ? "1" : "");
  write("hide-extension", Join(hidden_extensions, ","));
  std::vector<std::string> watches;
  for (const Watch& one : watch.watches) watches.push_back(one.buffer.text + "=" + one.layout);
  write("watch", Join(watches, "\n"));
  std::vector<std::string> cursors;
  for (const BufferPick& cursor : watch.cursors) cursors.push_back(cursor.text);
  write("cursor", Join(cursors, "\n"));
  write("watch-every", kWatchEveryNames[watch.every]);
  for (const FilterKind& kind : FilterKinds()) {
    std::vector<std::string_view> values;
    for (const FilterTerm& term : filter) {
      if (term.name == kind.name) values.push_back(term.value);
    }
    if (kind.can_steer_capture) write(kind.name, Join(values, "\n"));
  }
  return variables;
}

}  // namespace shaderlog
