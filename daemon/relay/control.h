// What this machine's clients can ask of the relays.
#pragma once

#include "daemon/relay/relays.h"
#include "proto/channel.h"

namespace shaderlog::pb {
class RelayControl;
class Route;
}  // namespace shaderlog::pb

namespace shaderlog::daemon {

Route RouteFromProto(const pb::Route& message);

// Does what the request says, then sends the status of each relay.
void ControlRelays(Relays& relays, const pb::RelayControl& request, Channel& channel);

}  // namespace shaderlog::daemon
