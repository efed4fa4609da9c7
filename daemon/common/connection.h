// One client's connection, and the parts of the protocol that every kind of session shares.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>

#include "lib/config/route.h"
#include "proto/channel.h"

namespace shaderlog::pb {
class Hello;
}

namespace shaderlog::daemon {

// How long a client has to send its Hello. For one from another machine, that includes the TLS handshake.
constexpr std::chrono::seconds kHelloTimeout{5};

// What the client is. A kStopper is a viewer that has asked the daemon to stop.
enum class Role : uint8_t { kUnknown, kAgent, kViewer, kRelay, kStopper };

// Only the session's own thread sends and receives. Any thread may use the rest.
struct Connection {
  // `access` is set for a client on another machine, whose Hello has already been checked.
  Connection(Channel its_channel, std::optional<Access> access, std::string its_token_digest = {});

  // Ends the connection from this side. The session reads what has already arrived, then gets Disconnected.
  void Dismiss();

  Channel channel;
  const std::optional<Access> remote;  // What the token of a client on another machine allows.
  const std::string token_digest;      // Which token that was.
  std::atomic<Role> role = Role::kUnknown;
  std::atomic<bool> dismissed = false;
};

// The client speaks another version of the protocol.
class VersionMismatch : public Error {
 public:
  using Error::Error;
};

// Throws a VersionMismatch unless the client speaks this daemon's protocol.
void CheckProtocol(const pb::Hello& hello);

// Answers the Hello of a viewer or a relay.
void SendWelcome(Channel& channel, uint64_t store_id);

// Tells the client why its request or its connection ends. Does nothing if the client has gone.
void SendError(Channel& channel, const std::exception& error);

}  // namespace shaderlog::daemon
