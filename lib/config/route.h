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

struct HostPort {
  static constexpr uint16_t kDefaultPort = 7243;

  // Reads "name:port", "10.0.0.1:port", "[::1]:port", or any of them without the port. Throws a UsageError.
  static HostPort ParseServer(std::string_view text);
  // The same, but no host means every interface, and port 0 any free one.
  static HostPort ParseListener(std::string_view text);

  // One spelling for each address, which both of those read.
  std::string ToString() const;

  std::string host;
  uint16_t port = kDefaultPort;
};

// What a token is for. The numbers are sent.
enum class Access : uint8_t { kRead, kWrite };

inline constexpr EnumNames<Access, 2> kAccessNames{{"reading", "writing"}};

// What `shaderlog credentials` writes, and where each end looks by default, through ConfigPath.
constexpr std::string_view kCertificateFile = "server.crt";
constexpr std::string_view kKeyFile = "server.key";
constexpr std::string_view TokenFile(Access access) {
  return access == Access::kRead ? "read.token" : "write.token";
}

// In place of an address, it means no server.
constexpr std::string_view kLocalAddress = "local";

// One to a line, and at least one. Throws a UsageError that never quotes the file.
std::vector<std::string> ReadTokenFile(const std::string& path);

struct Route {
  std::string address;  // From HostPort::ToString.
  std::string token;
  std::string trusted;  // Certificates in PEM. If there are none, those that the system trusts.

  bool operator==(const Route&) const = default;
};

class NoToken : public UsageError {
 public:
  using UsageError::UsageError;
};

// Takes the token from $SHADERLOG_TOKEN, $SHADERLOG_TOKEN_FILE or TokenFile(access), and what to trust from
// $SHADERLOG_CA_FILE or kCertificateFile. Throws NoToken, or a UsageError for one that is unfit.
Route FindRoute(std::string address, Access access);

// How a daemon's link to a server is doing. The numbers are sent.
enum class RelayState : uint8_t { kIdle, kConnecting, kConnected, kDown };

inline constexpr EnumNames<RelayState, 4> kRelayStateNames{{"idle", "connecting", "connected", "down"}};

}  // namespace shaderlog
