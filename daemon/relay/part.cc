#include "daemon/relay/part.h"

#include "shaderlog.pb.h"

namespace shaderlog::daemon {

RelayMark MarkFromProto(const pb::RelayMark& message) {
  return {message.position(), message.commands(), message.records()};
}

void MarkToProto(const RelayMark& mark, pb::RelayMark* message) {
  message->set_position(mark.position);
  message->set_commands(mark.commands);
  message->set_records(mark.records);
}

}  // namespace shaderlog::daemon
