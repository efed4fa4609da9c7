#include "viewer-cli/client/places.h"

#include <filesystem>

#include "lib/config/config_file.h"
#include "lib/config/paths.h"
#include "lib/ipc/socket.h"

namespace shaderlog::cli {

namespace {

namespace fs = std::filesystem;

// It is for the daemon to say what is wrong with its file. One that is running must stay within reach
// meanwhile.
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

Places::Places(const GivenPlaces& given)
    : data_dir_(given.data_dir ? given.data_dir : GetEnv("SHADERLOG_DATA_DIR")),
      configured_data_dir_(ConfiguredPath("data-dir")),
      address_(ChooseAddress(given.address)),
      data_dir_was_given_(given.data_dir),
      reads_server_(address_ && (given.address || (!given.socket && !given.data_dir))) {
  std::optional<std::string> socket = given.socket ? given.socket : GetEnv("SHADERLOG_SOCKET");
  if (!socket) socket = ConfiguredPath("socket");
  socket_ = fs::absolute(socket.value_or(DefaultSocketPath()));
}

std::string Places::data_dir() const {
  return fs::absolute(data_dir_              ? *data_dir_
                      : configured_data_dir_ ? *configured_data_dir_
                                             : DefaultDataDir());
}

bool Places::has_own_store() const { return data_dir_ && data_dir() != configured_data_dir_; }

Endpoint Places::endpoint() const {
  if (!reads_server_) return socket_;
  try {
    return FindRoute(address_.value(), Access::kRead);
  } catch (const NoToken& error) {
    Fail<NoToken>("{}. '--address {}' reads this machine's own store", error.what(), kLocalAddress);
  }
}

Places Places::Local() const {
  Places local = *this;
  local.address_.reset();
  local.reads_server_ = false;
  return local;
}

void Places::RequireLocal(std::string_view command) const {
  if (!reads_server_) return;
  Fail(
      "'{}' doesn't work on the server at {}, since no token may change what is there; run it on that "
      "machine, or add '--address {}' for this one",
      command, address_.value(), kLocalAddress);
}

std::string InstalledPath(std::string_view relative) {
  return (fs::read_symlink("/proc/self/exe").parent_path() / relative).lexically_normal();
}

}  // namespace shaderlog::cli
