// The daemon's TOML file. The CLI reads it too, to find the daemon's socket and store.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace shaderlog {

struct ConfigEntry {
  std::string key;                   // The file may spell it with underscores, but here it has hyphens.
  std::optional<std::string> value;  // Absent unless it is a string or a whole number.
  std::string place;                 // "FILE:LINE"
};

// The top-level entries of one TOML file. The caller decides which keys are valid.
class ConfigFile {
 public:
  static constexpr const char* kName = "shaderlogd.toml";

  // Returns the absolute path of the file to read: $SHADERLOG_CONFIG, or else kName in the user's
  // configuration folder. Returns nothing if the variable is unset and that file is missing.
  static std::optional<std::string> Find();

  // Reads the file. Throws a UsageError if it can't be read or isn't TOML, and gives the line at fault.
  explicit ConfigFile(std::string path);

  // The entries are in the order of their lines.
  const std::vector<ConfigEntry>& entries() const { return entries_; }
  // Turns a value into a path. "~/" is the home folder, and a relative path starts in the file's folder.
  std::string Resolve(const std::string& value) const;

 private:
  std::string path_;
  std::vector<ConfigEntry> entries_;
};

}  // namespace shaderlog
