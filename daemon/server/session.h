// The life of one connection, from its Hello to its end.
#pragma once

#include "daemon/server/services.h"

namespace shaderlog::pb {
class Hello;
}

namespace shaderlog::daemon {

constexpr std::chrono::seconds kHelloTimeout{5};

// Throws a VersionMismatch.
void CheckProtocol(const pb::Hello& hello);

// Each throws what the peer should be told before the connection closes.
void ServeConnection(const Services& services, Connection& connection);
void ServeAgent(const Services& services, Connection& connection, const RunIdentity& identity, uint32_t pid);
void ServeViewer(const Services& services, Connection& connection);
void ServeRelay(const Services& services, Connection& connection);

}  // namespace shaderlog::daemon
