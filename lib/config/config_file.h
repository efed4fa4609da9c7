// The daemon's TOML file. The CLI reads it too, to find the daemon's socket and store.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace shaderlog {

struct ConfigEntry {
  std::string key;                   // With hyphens, where the file may have underscores.
  std::optional<std::string> value;  // None unless it is a string or a whole number.
  std::string place;                 // "FILE:LINE"
};

class ConfigFile {
 public:
  static constexpr const char* kName = "shaderlogd.toml";

  // The absolute path of $SHADERLOG_CONFIG, else of kName in the user's configuration, if that exists.
  static std::optional<std::string> Find();

  // Throws a UsageError, which has the line if the file isn't TOML.
  explicit ConfigFile(std::string path);

  // In the order of their lines.
  const std::vector<ConfigEntry>& entries() const { return entries_; }
  // The path that a value means: "~/" is the home folder, and a relative one starts beside the file.
  std::string Resolve(const std::string& value) const;

 private:
  std::string path_;
  std::vector<ConfigEntry> entries_;
};

}  // namespace shaderlog
