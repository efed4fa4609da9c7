// What both ends of a relay agree on, beyond proto/shaderlog.proto.
#pragma once

#include "daemon/store/stored_run.h"

namespace shaderlog::pb {
class RelayMark;
class RelayPart;
}  // namespace shaderlog::pb

namespace shaderlog::daemon {

// A block grows when it is decoded, so this bounds the memory that one part takes.
constexpr int kMaxPartBlocks = 64;

// Modules count as blocks.
int CountBlocks(const pb::RelayPart& part);

RelayMark MarkFromProto(const pb::RelayMark& message);
void MarkToProto(const RelayMark& mark, pb::RelayMark* message);

}  // namespace shaderlog::daemon
