#include "lib/client/endpoints.h"

#include <filesystem>

#include "lib/config/config_file.h"
#include "lib/config/paths.h"
#include "lib/ipc/socket.h"

namespace shaderlog::client {

namespace {

namespace fs = std::filesystem;

// Returns a path from the daemon's configuration file. It ignores errors in the file: the daemon reports
// those, and a daemon that is already running must stay reachable.
std::optional<std::string> ConfiguredPath(std::string_view key) try {
  const std::optional<std::string> path = ConfigFile::Find();
  if (!path) return std::nullopt;
  const ConfigFile file(*path);
  for (const ConfigEntry& entry : file.entries()) {
    if (entry.key == key && entry.value && !entry.value->empty()) return file.Resolve(*entry.value);
  }
  return std::nullopt;
} catch (const UsageError&) {
  return std::nullopt;
}

std::optional<std::string> ChooseAddress(const std::optional<std::string>& given) try {
  const std::optional<std::string> text = given ? given : GetEnv("SHADERLOG_ADDRESS");
  if (!text || *text == kLocalAddress) return std::nullopt;
  return HostPort::ParseServer(*text).ToString();
} catch (const UsageError& error) {
  Fail<UsageError>("{}: {}", given ? "--address" : "SHADERLOG_ADDRESS", error.what());
}

}  // namespace

Endpoints::Endpoints(const EndpointOptions& options)
    : data_dir_(options.data_dir ? options.data_dir : GetEnv("SHADERLOG_DATA_DIR")),
      configured_data_dir_(ConfiguredPath("data-dir")),
      address_(ChooseAddress(options.address)),
      data_dir_was_given_(options.data_dir),
      reads_server_(address_ && (options.address || (!options.socket && !options.data_dir))) {
  std::optional<std::string> socket = options.socket ? options.socket : GetEnv("SHADERLOG_SOCKET");
  if (!socket) socket = ConfiguredPath("socket");
  socket_ = fs::absolute(socket.value_or(DefaultSocketPath()));
}

std::string Endpoints::data_dir() const {
  return fs::absolute(data_dir_              ? *data_dir_
                      : configured_data_dir_ ? *configured_data_dir_
                                             : DefaultDataDir());
}

bool Endpoints::has_own_store() const { return data_dir_ && data_dir() != configured_data_dir_; }

Endpoint Endpoints::endpoint() const {
  if (!reads_server_) return socket_;
  try {
    return FindRoute(address_.value(), Access::kRead);
  } catch (const NoToken& error) {
    Fail<NoToken>("{}. '--address {}' reads this machine's own store", error.what(), kLocalAddress);
  }
}

Endpoints Endpoints::Local() const {
  Endpoints local = *this;
  local.address_.reset();
  local.reads_server_ = false;
  return local;
}

void Endpoints::RequireLocal(std::string_view command) const {
  if (!reads_server_) return;
  Fail(
      "'{}' doesn't work on the server at {}, since no token may change what is there; run it on that "
      "machine, or add '--address {}' for this one",
      command, address_.value(), kLocalAddress);
}

}  // namespace shaderlog::client
