// How to reach a daemon on another machine. Nothing here speaks TLS, so the agent can link it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/enum_names.h"
#include "lib/base/error.h"
#include "lib/base/secret_variables.h"

namespace shaderlog {

// A TCP address whose host is not yet resolved.
struct HostPort {
  static constexpr uint16_t kDefaultPort = 7243;

  // Reads "name:port", "10.0.0.1:port", "[::1]:port", or any of them without the port. Throws a UsageError.
  static HostPort ParseServer(std::string_view text);
  // Like ParseServer, but an empty host means every interface, and port 0 means any free port.
  static HostPort ParseListener(std::string_view text);

  // Returns the canonical spelling of the address, which both parsers read.
  std::string ToString() const;

  std::string host;
  uint16_t port = kDefaultPort;
};

// What a token allows. The protocol sends these numbers.
enum class Access : uint8_t { kRead, kWrite };

inline constexpr EnumNames<Access, 2> kAccessNames{{"reading", "writing"}};

// The files that `shaderlog credentials` writes. By default, clients and servers find them through
// ConfigPath.
constexpr std::string_view kCertificateFile = "server.crt";
constexpr std::string_view kKeyFile = "server.key";
constexpr std::string_view TokenFile(Access access) {
  return access == Access::kRead ? "read.token" : "write.token";
}

// This address means that no server is used.
constexpr std::string_view kLocalAddress = "local";

// Returns the tokens in a file, which has one on each line. Throws a UsageError if it has none, or an invalid
// one. The error never quotes the file.
std::vector<std::string> ReadTokenFile(const std::string& path);

// Everything that a client needs to connect to one server.
struct Route {
  std::string address;  // As HostPort::ToString spells it.
  std::string token;
  std::string trusted;  // PEM certificates. If it is empty, the system's are trusted.

  bool operator==(const Route&) const = default;
};

// Thrown when this machine has no token for a server.
class NoToken : public UsageError {
 public:
  using UsageError::UsageError;
};

// Finds the credentials for a server:
// - The token comes from $SHADERLOG_TOKEN, $SHADERLOG_TOKEN_FILE or TokenFile(access).
// - The trusted certificates come from $SHADERLOG_CA_FILE or kCertificateFile.
// Throws NoToken if there is no token, and a UsageError if a token or a file is invalid.
Route FindRoute(std::string address, Access access);

// The state of a daemon's link to a server. The protocol sends these numbers.
enum class RelayState : uint8_t { kIdle, kConnecting, kConnected, kDown };

inline constexpr EnumNames<RelayState, 4> kRelayStateNames{{"idle", "connecting", "connected", "down"}};

}  // namespace shaderlog
