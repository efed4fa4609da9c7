#include "record/command.h"

#include "record/limits.h"

namespace shaderlog {

void EncodeCommands(std::span<const Command>& commands, std::string& out) {
  const size_t full = out.size() + kMaxBatchBytes / 2;  // One more command is far less than the other half.
  ByteWriter writer(out);
  OriginWriter origins(writer);
  for (uint32_t count = 0; !commands.empty() && count < kMaxBatchRows && out.size() < full; ++count) {
    const auto& [origin, work] = commands.front();
    origins.Write(origin);
    writer.Varint(static_cast<uint8_t>(work.type));
    writer.Varint(work.indirect);
    for (const uint32_t size : work.size) writer.Varint(size);
    for (const uint32_t first : work.first_group) writer.Varint(first);
    commands = commands.subspan(1);
  }
}

std::vector<Command> DecodeCommands(std::string_view bytes) {
  ByteReader reader(bytes);
  OriginReader origins(reader);
  std::vector<Command> commands;
  while (!reader.rest().empty()) {
    if (commands.size() == kMaxBatchRows) Fail("a list is over the limit of {} commands", kMaxBatchRows);
    auto& [origin, work] = commands.emplace_back(Command{origins.Read()});
    if (!origin.dispatch || !origin.submit || !origin.frame) Fail("a command lacks its numbers");
    work.type = kCommandTypeNames.FromNumber(reader.Varint());
    work.indirect = reader.Varint() != 0;
    for (uint32_t& size : work.size) size = reader.Varint32();
    for (uint32_t& first : work.first_group) first = reader.Varint32();
  }
  return commands;
}

}  // namespace shaderlog
