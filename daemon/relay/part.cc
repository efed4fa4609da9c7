#include "daemon/relay/part.h"

#include "shaderlog.pb.h"

namespace shaderlog::daemon {

int CountBlocks(const pb::RelayPart& part) {
  return part.commands_size() + part.records_size() + part.modules_size();
}

RelayMark MarkFromProto(const pb::RelayMark& message) {
  return {message.position(), message.commands(), message.records()};
}

void MarkToProto(const RelayMark& mark, pb::RelayMark* message) {
  message->set_position(mark.position);
  message->set_commands(mark.commands);
  message->set_records(mark.records);
}

}  // namespace shaderlog::daemon
