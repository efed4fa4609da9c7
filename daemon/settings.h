// The daemon's options. Each is a key of its TOML file, a variable and a flag, and the later of those wins.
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
  std::function<std::string(const ServerOptions&)> show;        // As `set` reads it.
};

std::span<const Setting> Settings();

class Configuration {
 public:
  // `flags` has values by name. Without a `file`, it reads the one that ConfigFile::Find gives, if any.
  // Throws a UsageError that says where the fault is: FILE:LINE, a variable or a flag.
  Configuration(std::optional<std::string> file, const std::map<std::string_view, std::string>& flags);

  const ServerOptions& options() const { return options_; }
  // A line for each setting, with its value and where that comes from.
  std::string Describe() const;

 private:
  void ReadFile(const std::string& path);
  void Set(const Setting& setting, const std::string& value, const std::string& source);

  ServerOptions options_;
  std::map<std::string_view, std::string> sources_;
};

}  // namespace shaderlog::daemon
