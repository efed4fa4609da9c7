#include "lib/packet/packet_decoder.h"

#include <algorithm>
#include <cstring>

#include "lib/base/vectorized.h"

namespace shaderlog {
namespace {

Command Attribute(CommandTag tag, CommandSource& commands) {
  std::optional<Command> command = commands.Find(tag.Dispatch(commands.submitted()));
  if (!command) return {{.time = Now()}};
  return {KnownPartOf(tag, std::move(command->origin)), command->work};
}

Grid GridOf(Stage stage, const uint32_t* geometry, const Work& work) {
  if (IsRayTracing(stage)) return {{geometry[0], geometry[1], geometry[2]}, {1, 1, 1}};
  if (!HasWorkgroups(stage)) return {};
  Grid grid{.group_size = UnpackLocal(geometry[3])};
  for (size_t axis = 0; axis < 3; ++axis) {
    // The grid starts at 0 even if the dispatch has a base, so that each global id has its own thread number.
    grid.groups[axis] = work.first_group[axis] + geometry[4 + axis];
    ++grid.group_size[axis];
  }
  return grid;
}

void ReadInvocations(Stage stage, const Grid& grid, const uint32_t* geometry, std::span<uint64_t> keys) {
  const uint32_t* ids = geometry + GeometryWords(stage);
  const size_t lanes = keys.size();
  if (HasWorkgroups(stage)) {
    const Extent& size = grid.group_size;
    const uint64_t first = grid.ThreadAt(
        {uint64_t{geometry[0]} * size[0], uint64_t{geometry[1]} * size[1], uint64_t{geometry[2]} * size[2]});
    if (size[1] == 1 && size[2] == 1) {
      for (size_t lane = 0; lane < lanes; ++lane) keys[lane] = first + ids[lane];
      return;
    }
    for (size_t lane = 0; lane < lanes; ++lane) {
      const Extent local = UnpackLocal(ids[lane]);
      keys[lane] = first + grid.ThreadAt({local[0], local[1], local[2]});
    }
  } else if (IsRayTracing(stage)) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      keys[lane] = grid.ThreadAt({ids[lane], ids[lanes + lane], ids[2 * lanes + lane]});
    }
  } else {
    for (size_t lane = 0; lane < lanes; ++lane) keys[lane] = PairKey(ids[lane], ids[lanes + lane]);
  }
}

const uint32_t* ValuesOf(const LogMemory& memory, const Packet& packet) {
  const Stage stage = packet.shape.stage;
  return packet.geometry(memory) + GeometryWords(stage) + IdColumns(stage) * packet.lanes;
}

void AppendCompact(const Packet& packet, const LogMemory& memory, const Definitions& definitions,
                   const SectionHeader& section, BatchBuilder& builder) {
  uint64_t invocation = 0;
  ReadInvocations(section.stage, section.grid, packet.geometry(memory), {&invocation, 1});
  const uint32_t* header_values = ValuesOf(memory, packet);
  const uint32_t* arguments = memory.words() + packet.offset + kPacketHeaderWords;
  std::array<uint32_t, kMaxRecordWords> values;
  for (uint32_t i = 0; i < packet.shape.sites; ++i) {
    const Site& site = definitions.site(SiteId{static_cast<uint32_t>(packet.shape.site) + i});
    uint32_t* next = std::copy_n(header_values, site.extra_ids.words(), values.data());
    next = std::copy_n(arguments, site.format.words(), next);
    std::copy_n(header_values + site.extra_ids.words(), site.fragment.words(), next);
    arguments += site.format.words();
    builder.Append(site.id, site.words(), {&invocation, 1}, values.data());
  }
}

// Full packets are small, so those of one site and section are joined before they are added to a batch.
constexpr uint32_t kMaxJoinedRows = 512;
constexpr uint32_t kMaxJoinedWords = 4096;
static_assert(kMaxLanes <= kMaxJoinedRows);

// Returns the leading packets that can be joined, or else the first alone.
std::span<const Packet> Joinable(const LogMemory& memory, std::span<const Packet> packets,
                                 const BatchBuilder& builder) {
  const Packet& first = packets.front();
  // The words that give the grid end the geometry, and only a workgroup's id comes before them.
  const uint32_t grid_begin = HasWorkgroups(first.shape.stage) ? 3 : 0;
  const uint32_t grid_end = GeometryWords(first.shape.stage);
  uint32_t rows = first.lanes;
  size_t count = 1;
  for (; count < packets.size(); ++count) {
    const Packet& next = packets[count];
    rows += next.lanes;
    if (next.shape.site != first.shape.site || next.tag.bits() != first.tag.bits() || rows > kMaxJoinedRows ||
        rows * first.shape.value_words > kMaxJoinedWords || !builder.HasRoom(rows))
      break;
    uint32_t differences = 0;
    for (uint32_t i = grid_begin; i < grid_end; ++i)
      differences |= first.geometry(memory)[i] ^ next.geometry(memory)[i];
    if (differences != 0) break;
  }
  return packets.first(count);
}

// A call of memcpy would take longer than the copy.
void CopyLanes(const uint32_t* from, uint32_t lanes, uint32_t* to) {
  constexpr uint32_t kStep = 8;
  for (; lanes >= kStep; lanes -= kStep, from += kStep, to += kStep)
    std::memcpy(to, from, kStep * sizeof *to);
  std::copy_n(from, lanes, to);
}

// Meanwhile it prefetches as many of `later`, which are the packets that come next.
[[gnu::flatten]] SHADERLOG_VECTORIZED void AppendJoined(std::span<const Packet> packets,
                                                        std::span<const Packet> later,
                                                        const LogMemory& memory, const SectionHeader& section,
                                                        BatchBuilder& builder) {
  const PacketShape& shape = packets.front().shape;
  std::array<uint64_t, kMaxJoinedRows> keys;
  uint32_t rows = 0;
  for (const Packet& packet : packets) {
    ReadInvocations(section.stage, section.grid, packet.geometry(memory), {&keys[rows], packet.lanes});
    rows += packet.lanes;
  }
  if (packets.size() == 1)
    return builder.Append(shape.site, shape.value_words, {keys.data(), rows}, ValuesOf(memory, packets[0]));

  std::array<uint32_t, kMaxJoinedWords> columns;
  uint32_t row = 0;
  for (const Packet& packet : packets) {
    const uint32_t* values = ValuesOf(memory, packet);
    for (size_t column = 0; column < shape.value_words; ++column)
      CopyLanes(values + column * packet.lanes, packet.lanes, &columns[column * rows + row]);
    row += packet.lanes;
    if (later.empty()) continue;
    const Packet& next = later.front();
    Prefetch(memory,
             {next.offset, next.offset + PacketWords(next.shape.stage, next.shape.value_words, next.lanes)});
    later = later.subspan(1);
  }
  builder.Append(shape.site, shape.value_words, {keys.data(), rows}, columns.data());
}

}  // namespace

Origin KnownPartOf(CommandTag tag, Origin origin) {
  if (tag.certainty() != CommandTag::Certainty::kExact) origin.dispatch.reset();
  if (tag.certainty() >= CommandTag::Certainty::kSameRecording) {
    origin.submit.reset();
    origin.frame.reset();
  }
  return origin;
}

void DecodePackets(const LogMemory& memory, std::span<const Packet> packets, const Definitions& definitions,
                   CommandSource& commands, const BatchSink& sink) {
  uint32_t rows = 0;
  for (const Packet& packet : packets) rows += packet.rows();
  BatchBuilder builder(std::min(rows, kMaxBatchRows));
  auto batch_start = packets.begin();
  Work work;
  SectionHeader section;

  for (auto packet = packets.begin(); packet != packets.end();) {
    if (!builder.HasRoom(packet->rows())) {
      sink(builder.Take(), {batch_start, packet});
      batch_start = packet;
    }

    const bool new_command = packet == packets.begin() || packet->tag.bits() != packet[-1].tag.bits();
    if (new_command) {
      Command command = Attribute(packet->tag, commands);
      section.origin = std::move(command.origin);
      work = command.work;
    }
    const Stage stage = InvokingStage(packet->shape.stage);
    const Grid grid = GridOf(stage, packet->geometry(memory), work);
    if (new_command || packet == batch_start || stage != section.stage || grid != section.grid) {
      section.stage = stage;
      section.grid = grid;
      builder.BeginSection(section);
    }

    if (packet->shape.form == PacketShape::Form::kCompact) {
      AppendCompact(*packet, memory, definitions, section, builder);
      ++packet;
    } else {
      const std::span<const Packet> joined = Joinable(memory, {packet, packets.end()}, builder);
      packet += std::ssize(joined);
      AppendJoined(joined, {packet, packets.end()}, memory, section, builder);
    }
  }
  if (builder.size() != 0) sink(builder.Take(), {batch_start, packets.end()});
}

}  // namespace shaderlog
