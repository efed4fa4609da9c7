#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shaderlog::cli {

// Where the daemon listens and keeps its store. Both paths are absolute.
class Places {
 public:
  // What isn't given comes from the environment.
  Places(const std::optional<std::string>& socket, const std::optional<std::string>& data_dir);

  const std::string& socket() const { return socket_; }
  // Throws if none was given and the environment suggests none.
  std::string data_dir() const;
  bool data_dir_was_given() const { return data_dir_.has_value(); }

 private:
  std::string socket_;
  std::optional<std::string> data_dir_;
};

// Another part of the installation, by its path from this program's folder.
std::string InstalledPath(std::string_view relative);

}  // namespace shaderlog::cli
