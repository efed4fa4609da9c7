#include "daemon/remote/tls_listener.h"

#include <unistd.h>

#include "daemon/common/log.h"
#include "lib/net/tcp.h"

namespace shaderlog::daemon {
namespace {

// On a first set-up all four files are missing, so the error names the command that makes them.
TlsIdentity LoadIdentity(const RemoteOptions& options) {
  for (const std::string* path :
       {&options.certificate, &options.key, &options.read_tokens, &options.write_tokens}) {
    if (access(path->c_str(), F_OK) != 0) {
      Fail<UsageError>(
          "listening needs a certificate, its key and two tokens, and {} is missing; 'shaderlog credentials' "
          "makes them all",
          *path);
    }
  }
  return {options.certificate, options.key};
}

void WarnIfExpired(const TlsIdentity& identity, const std::string& path) {
  if (identity.has_expired())
    LogWarning("{} has expired, so clients will refuse it; 'shaderlog credentials --renew' makes another",
               path);
}

}  // namespace

TlsListener::TlsListener(const RemoteOptions& its_options)
    : options(its_options),
      identity(LoadIdentity(options)),
      tokens(options.read_tokens, options.write_tokens),
      address(options.listen.value()),
      sockets(ListenOn(address)) {
  WarnIfExpired(identity, options.certificate);
}

void TlsListener::Reload() {
  try {
    identity = TlsIdentity(options.certificate, options.key);
    LogInfo("reloaded the certificate");
    WarnIfExpired(identity, options.certificate);
  } catch (const Error& error) {
    LogError("keeping the old certificate: {}", error.what());
  }
  try {
    tokens = Tokens(options.read_tokens, options.write_tokens);
    LogInfo("reloaded the tokens");
  } catch (const Error& error) {
    LogError("keeping the old tokens: {}", error.what());
  }
}

}  // namespace shaderlog::daemon
