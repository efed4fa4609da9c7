#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/remote/tokens.h"
#include "lib/config/route.h"
#include "lib/net/tls.h"

namespace shaderlog::daemon {

// Whether and how other machines may connect.
struct RemoteOptions {
  std::optional<HostPort> listen;
  std::string certificate, key, read_tokens, write_tokens;  // These are paths.
};

// The listening TCP sockets, with the credentials that guard them. It is set up apart from the TlsAcceptor so
// that a fault in the settings stops the daemon before the store is opened.
struct TlsListener {
  // `options.listen` must be set. Throws if a file is missing or unfit, or if the address can't be used.
  explicit TlsListener(const RemoteOptions& options);

  TlsIdentity identity;
  Tokens tokens;
  HostPort address;  // It has the real port, even if the options said 0.
  std::vector<UniqueFd> sockets;
};

}  // namespace shaderlog::daemon
