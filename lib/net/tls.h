// TLS 1.3 on non-blocking sockets, through OpenSSL. The process must survive SIGPIPE.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "lib/config/route.h"
#include "proto/channel.h"

struct ssl_st;
struct ssl_ctx_st;

namespace shaderlog {

// The peer's certificate won't do. Trying again won't help until somebody changes something.
class Untrusted : public Error {
 public:
  using Error::Error;
};

// One connection's encryption. It uses the socket, but doesn't own it.
class TlsSession : public Cipher {
 public:
  // A client that accepts only a certificate for the route's host, from those that the route trusts.
  TlsSession(const UniqueFd& socket, const Route& route);
  // A server.
  TlsSession(const UniqueFd& socket, ssl_ctx_st* context);

  // Goes as far as it can without waiting. Returns the events to poll for, or 0 once it is done.
  // Throws Untrusted, Disconnected, or an Error if the peer doesn't speak TLS 1.3.
  short Handshake();

  std::optional<size_t> SendSome(std::string_view bytes) override;
  std::optional<size_t> ReceiveSome(std::span<char> space) override;

 private:
  std::optional<size_t> Outcome(int result, size_t bytes) const;

  std::mutex mutex_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::string objection_;  // To the server's certificate.
};

// A server's certificate and key.
class TlsIdentity {
 public:
  // Both files are PEM, and the first may hold a chain. Throws a UsageError that names the file at fault.
  TlsIdentity(const std::string& certificate_path, const std::string& key_path);

  std::unique_ptr<TlsSession> Accept(const UniqueFd& socket) const;
  bool has_expired() const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

// The reason for OpenSSL's last failure on this thread, which it then forgets.
std::string TakeTlsError();

}  // namespace shaderlog
