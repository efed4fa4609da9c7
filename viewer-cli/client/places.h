#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "viewer-cli/client/endpoint.h"

namespace shaderlog::cli {

// As the flags give them.
struct GivenPlaces {
  std::optional<std::string> socket, data_dir, address;
};

// Where this machine's daemon listens and keeps its store, and which server to use, if any. Paths are
// absolute.
class Places {
 public:
  // What isn't given comes from the environment, then from the daemon's file. Throws for a bad address.
  explicit Places(const GivenPlaces& given);

  const std::string& socket() const { return socket_; }
  // Throws if none was given and the environment suggests none.
  std::string data_dir() const;
  bool data_dir_was_given() const { return data_dir_was_given_; }
  // Whether a flag or a variable names another store than the one that the daemon would take by itself.
  bool has_own_store() const;

  // The server to which `run` relays.
  const std::optional<std::string>& address() const { return address_; }
  // Whether viewers go there too. They don't if only a variable names it, and a flag names this machine's
  // daemon.
  bool reads_server() const { return reads_server_; }
  // Throws a UsageError if that is a server, and the token for it is missing or unfit.
  Endpoint endpoint() const;
  // The same places, without a server.
  Places Local() const;
  // For a command that changes something. Throws if viewers go to a server.
  void RequireLocal(std::string_view command) const;

 private:
  std::string socket_;
  std::optional<std::string> data_dir_, configured_data_dir_, address_;
  bool data_dir_was_given_;
  bool reads_server_;
};

// Another part of the installation, by its path from this program's folder.
std::string InstalledPath(std::string_view relative);

}  // namespace shaderlog::cli
