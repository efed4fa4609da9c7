// The daemon's settings. Each is a key of its TOML file, an environment variable and a flag. A flag overrides
// a variable, and a variable overrides the file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "daemon/server/server.h"

namespace shaderlog::daemon {

struct Setting {
  std::string_view name;  // "max-size", which is also --max-size and $SHADERLOG_MAX_SIZE.
  std::string_view type;
  std::string_view help;
  std::function<void(ServerOptions&, const std::string&)> set;  // Throws a UsageError.
  std::function<std::string(const ServerOptions&)> show;        // In a form that `set` reads.
};

std::span<const Setting> Settings();

// The value of every setting, and where each came from.
class Configuration {
 public:
  // `flags` maps names to the values on the command line. `file` defaults to what ConfigFile::Find returns.
  // Throws a UsageError that says where the fault is: FILE:LINE, a variable or a flag.
  Configuration(std::optional<std::string> file, const std::map<std::string_view, std::string>& flags);

  const ServerOptions& options() const { return options_; }
  // Returns a line for each setting, with its value and its source.
  std::string Describe() const;

 private:
  void ReadFile(const std::string& path);
  void Set(const Setting& setting, const std::string& value, const std::string& source);

  ServerOptions options_;
  std::map<std::string_view, std::string> sources_;
};

}  // namespace shaderlog::daemon
