#include "lib/record/command.h"

#include "lib/record/limits.h"

namespace shaderlog {
namespace {

// Encoded work starts with its type plus 1. This number alone repeats the work of the previous command.
constexpr uint64_t kSameWork = 0;
// This number comes before the work if a footprint follows.
constexpr uint64_t kFootprint = 64;

void WriteWork(ByteWriter& out, const Work& work) {
  out.Varint(static_cast<uint8_t>(work.type) + 1);
  out.Varint(work.indirect);
  for (const uint32_t size : work.size) out.Varint(size);
  for (const uint32_t first : work.first_group) out.Varint(first);
}

Work ReadWork(uint64_t start, ByteReader& in, const Work& before) {
  if (start == kSameWork) return before;
  Work work{kCommandTypeNames.FromNumber(start - 1), in.Varint() != 0};
  for (uint32_t& size : work.size) size = in.Varint32();
  for (uint32_t& first : work.first_group) first = in.Varint32();
  return work;
}

}  // namespace

bool Command::operator==(const Command& other) const {
  return origin == other.origin && work == other.work &&
         (footprint && other.footprint ? *footprint == *other.footprint : footprint == other.footprint);
}

void EncodeCommands(std::span<const Command>& commands, std::string& out) {
  const size_t full = out.size() + kMaxBatchBytes / 2;  // One more command is far less than the other half.
  ByteWriter writer(out);
  OriginWriter origins(writer);
  Work before;
  for (uint32_t count = 0; !commands.empty() && count < kMaxBatchRows && out.size() < full; ++count) {
    const auto& [origin, work, footprint, places] = commands.front();
    origins.Write(origin);
    if (footprint) {
      writer.Varint(kFootprint);
      WriteFootprint(*footprint, writer);
    }
    if (work == before) {
      writer.Varint(kSameWork);
    } else {
      WriteWork(writer, work);
      before = work;
    }
    commands = commands.subspan(1);
  }
}

std::vector<Command> DecodeCommands(std::string_view bytes) {
  ByteReader reader(bytes);
  OriginReader origins(reader);
  std::vector<Command> commands;
  Work work;
  while (!reader.rest().empty()) {
    if (commands.size() == kMaxBatchRows) Fail("a list is over the limit of {} commands", kMaxBatchRows);
    Origin origin = origins.Read();
    if (!origin.dispatch || !origin.submit || !origin.frame) Fail("a command lacks its numbers");
    std::shared_ptr<const Footprint> footprint;
    uint64_t start = reader.Varint();
    if (start == kFootprint) {
      footprint = std::make_shared<Footprint>(ReadFootprint(reader));
      start = reader.Varint();
    }
    work = ReadWork(start, reader, work);
    commands.push_back({std::move(origin), work, std::move(footprint)});
  }
  return commands;
}

void CheckAgainst(std::span<const Command> commands, const Definitions& definitions) {
  const Context* checked = nullptr;
  for (const Command& command : commands) {
    if (command.origin.context.get() == checked) continue;
    checked = command.origin.context.get();
    for (const ShaderId shader : checked->shaders) definitions.shader(shader);
  }
}

}  // namespace shaderlog
