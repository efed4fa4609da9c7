#pragma once

#include <cstdint>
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
  uint64_t max_open_runs = 4096;                            // For each write token.
};

// The listening TCP sockets, with the credentials that guard them. It is set up apart from the TlsAcceptor so
// that a fault in the settings stops the daemon before the store is opened.
struct TlsListener {
  // The options must have `listen`. Throws if a file is missing or unfit, or if the address can't be used.
  explicit TlsListener(const RemoteOptions& its_options);

  // Reads the certificate and the tokens again, and logs the outcome. If a file of either is unfit, that one
  // stays as it was. Call it on the thread that runs the TlsAcceptor.
  void Reload();

  const RemoteOptions options;
  TlsIdentity identity;
  Tokens tokens;
  HostPort address;  // It has the real port, even if the options said 0.
  std::vector<UniqueFd> sockets;
};

}  // namespace shaderlog::daemon
