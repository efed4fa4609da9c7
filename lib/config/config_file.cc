#include "lib/config/config_file.h"

#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/paths.h"

namespace shaderlog {
namespace {

namespace fs = std::filesystem;

// The usual mistake is a size, a duration or a path without its quotes.
std::string_view HintFor(std::string_view text, size_t line_number) {
  const std::vector<std::string_view> lines = Split(text, '\n');
  const std::string_view line = line_number - 1 < lines.size() ? lines[line_number - 1] : "";
  const bool is_bare = line.find('=') != std::string::npos && line.find_first_of("\"'") == std::string::npos;
  return is_bare ? R"(; a value goes in quotes, as in max-size = "4G")" : "";
}

toml::table Parse(const std::string& path) {
  std::string text;
  try {
    text = ReadFile(path, 64 * kKiB);
    if (text.find('\0') != std::string::npos) Fail("{} isn't UTF-8 text, which TOML must be", path);
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const size_t line = error.source().begin.line;
    Fail<UsageError>("{}:{}: {}{}", path, line, error.description(), HintFor(text, line));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

std::optional<std::string> TextOf(const toml::node& node) {
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  return node.value_exact<std::string>();
}

}  // namespace

std::optional<std::string> ConfigFile::Find() {
  if (const auto path = GetEnv("SHADERLOG_CONFIG")) return fs::absolute(*path);
  const std::string path = ConfigPath(kName);
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return fs::absolute(path);
}

ConfigFile::ConfigFile(std::string path) : path_(std::move(path)) {
  std::map<size_t, ConfigEntry> by_line;
  for (const auto& [key, node] : Parse(path_)) {
    const size_t line = key.source().begin.line;
    ConfigEntry entry{std::string(key.str()), TextOf(node), fmt::format("{}:{}", path_, line)};
    std::ranges::replace(entry.key, '_', '-');
    by_line.emplace(line, std::move(entry));
  }
  for (auto& [line, entry] : by_line) {
    if (std::ranges::count(entries_, entry.key, &ConfigEntry::key) != 0)
      Fail<UsageError>("{}: {} is set twice", entry.place, entry.key);
    entries_.push_back(std::move(entry));
  }
}

std::string ConfigFile::Resolve(const std::string& value) const {
  if (value.empty()) return value;
  const std::optional<std::string> home = HomeFolder();
  if (home && value.starts_with("~/")) return *home + value.substr(1);
  return (fs::absolute(path_).parent_path() / value).lexically_normal();
}

}  // namespace shaderlog
