// TLS 1.3 on non-blocking sockets, through OpenSSL. The process must survive SIGPIPE.
#pragma once

#include <memory>
#include <string>

#include "lib/base/mutex.h"
#include "lib/config/route.h"
#include "proto/channel.h"

struct ssl_st;
struct ssl_ctx_st;

namespace shaderlog {

// Thrown when the server's certificate is rejected. Trying again won't help until the set-up changes.
class Untrusted : public Error {
 public:
  using Error::Error;
};

// Encrypts one connection. It uses the socket, but doesn't own it.
//
// Thread-safe, so one thread may send while another receives. No call waits or takes another lock while it
// holds the mutex.
class TlsSession : public Cipher {
 public:
  // Makes the client's end. It accepts only a certificate for the route's host that the route trusts.
  TlsSession(const UniqueFd& socket, const Route& route);
  // Makes the server's end.
  TlsSession(const UniqueFd& socket, ssl_ctx_st* context);

  // Advances the handshake without waiting. Returns the events to poll for, or 0 once it is done. Throws
  // Untrusted, Disconnected, or an Error if the peer doesn't speak TLS 1.3.
  short Handshake();

  std::optional<size_t> SendSome(std::string_view bytes) override;
  std::optional<size_t> ReceiveSome(std::span<char> space) override;

 private:
  std::optional<size_t> Outcome(int result, size_t bytes) const REQUIRES(mutex_);

  Mutex mutex_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_ GUARDED_BY(mutex_);
  std::string rejection_ GUARDED_BY(mutex_);  // Why the server's certificate was rejected.
};

// Holds a server's certificate and key, and starts a session for each connection. Thread-safe.
class TlsIdentity {
 public:
  // Both files are PEM, and the first may hold a chain. Throws a UsageError that names the file at fault.
  TlsIdentity(const std::string& certificate_path, const std::string& key_path);

  std::unique_ptr<TlsSession> Accept(const UniqueFd& socket) const;
  bool has_expired() const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

// Returns the reason for OpenSSL's last failure on this thread, and clears the thread's errors.
std::string TakeTlsError();

}  // namespace shaderlog
