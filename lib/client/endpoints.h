#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "lib/config/route.h"

namespace shaderlog::client {

// Where a viewer connects: the path of this machine's socket, or a server with a token for reading.
using Endpoint = std::variant<std::string, Route>;

// The values of --socket, --data-dir and --address, where the user gave them.
struct EndpointOptions {
  std::optional<std::string> socket, data_dir, address;
};

// Says where this machine's daemon listens and keeps its store, and which server to use, if any. All paths
// are absolute.
class Endpoints {
 public:
  // A value that isn't in `options` comes from the environment, else from the daemon's configuration file,
  // else from the default. Throws a UsageError for an invalid address.
  explicit Endpoints(const EndpointOptions& options);

  const std::string& socket() const { return socket_; }
  // Throws a UsageError if nothing names a folder and the user has no home.
  std::string data_dir() const;
  bool data_dir_was_given() const { return data_dir_was_given_; }
  // Whether a flag or a variable names a store other than the one in the daemon's configuration.
  bool has_own_store() const;

  // The server to which `run` relays.
  const std::optional<std::string>& address() const { return address_; }
  // Whether viewers read from that server too. They don't if its address comes from a variable while a flag
  // names this machine's daemon.
  bool reads_server() const { return reads_server_; }
  // Returns where viewers connect. Throws a UsageError if that is a server whose token is missing or invalid.
  Endpoint endpoint() const;
  // Returns the same endpoints without the server.
  Endpoints Local() const;
  // Throws if viewers read from a server. A command that changes the store calls this first.
  void RequireLocal(std::string_view command) const;

 private:
  std::string socket_;
  std::optional<std::string> data_dir_, configured_data_dir_, address_;
  bool data_dir_was_given_;
  bool reads_server_;
};

}  // namespace shaderlog::client
