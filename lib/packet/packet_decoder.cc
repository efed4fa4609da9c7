#include "lib/packet/packet_decoder.h"

#include <algorithm>
#include <numeric>

#include "lib/base/assert.h"
#include "lib/record/stable_order.h"

namespace shaderlog {
namespace {

const uint32_t* GeometryOf(const LogMemory& memory, const Packet& packet) {
  return memory.words() + packet.ids_offset + kPacketHeaderWords;
}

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

void AppendCompact(const Packet& packet, const LogMemory& memory, const Definitions& definitions,
                   uint64_t invocation, const uint32_t* header_values, BatchBuilder& builder) {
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

}  // namespace

Origin KnownPartOf(CommandTag tag, Origin origin) {
  if (tag.certainty() != CommandTag::Certainty::kExact) origin.dispatch.reset();
  if (tag.certainty() >= CommandTag::Certainty::kSameRecording) {
    origin.submit.reset();
    origin.frame.reset();
  }
  return origin;
}

void SortPackets(const LogMemory& memory, std::vector<Packet>& packets, uint64_t submitted) {
  std::vector<uint64_t> commands_and_stages(packets.size());
  std::vector<uint64_t> workgroups(packets.size());
  for (size_t i = 0; i < packets.size(); ++i) {
    const Stage stage = InvokingStage(packets[i].shape.stage);
    const uint32_t* geometry = GeometryOf(memory, packets[i]);
    commands_and_stages[i] = packets[i].tag.Dispatch(submitted) << 4 | static_cast<uint8_t>(stage);
    if (HasWorkgroups(stage)) workgroups[i] = PairKey(geometry[0], geometry[1] + (geometry[2] << 16));
  }
  std::vector<uint32_t> order(packets.size());
  std::iota(order.begin(), order.end(), 0);
  SortByKey(workgroups, order);
  SortByKey(commands_and_stages, order);

  std::vector<Packet> sorted;
  sorted.reserve(packets.size());
  for (const uint32_t index : order) sorted.push_back(packets[index]);
  packets = std::move(sorted);
}

std::vector<std::span<const Packet>> CutIntoParts(std::span<const Packet> packets) {
  std::vector<std::span<const Packet>> parts;
  while (!packets.empty()) {
    size_t count = 0;
    uint32_t rows = 0;
    while (count < packets.size() && rows + packets[count].rows() <= kMaxBatchRows) {
      rows += packets[count].rows();
      ++count;
    }
    SHADERLOG_ASSERT(count != 0);  // The scanner passes no packet that is larger than a batch.
    parts.push_back(packets.first(count));
    packets = packets.subspan(count);
  }
  return parts;
}

void DecodePackets(const LogMemory& memory, std::span<const Packet> packets, const Definitions& definitions,
                   CommandSource& commands, const BatchSink& sink) {
  uint32_t rows = 0;
  for (const Packet& packet : packets) rows += packet.rows();
  BatchBuilder builder(std::min(rows, kMaxBatchRows));
  auto batch_start = packets.begin();
  Work work;
  SectionHeader section;
  std::array<uint64_t, kMaxLanes> keys;

  for (auto packet = packets.begin(); packet != packets.end(); ++packet) {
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
    const uint32_t* geometry = GeometryOf(memory, *packet);
    const Grid grid = GridOf(stage, geometry, work);
    if (new_command || packet == batch_start || stage != section.stage || grid != section.grid) {
      section.stage = stage;
      section.grid = grid;
      builder.BeginSection(section);
    }

    const std::span invocations = std::span(keys).first(packet->lanes);
    ReadInvocations(stage, grid, geometry, invocations);
    const uint32_t* columns = geometry + GeometryWords(stage) + IdColumns(stage) * packet->lanes;
    if (packet->shape.form == PacketShape::Form::kCompact) {
      AppendCompact(*packet, memory, definitions, invocations[0], columns, builder);
    } else {
      builder.Append(packet->shape.site, packet->shape.value_words, invocations, columns);
    }
  }
  if (builder.size() != 0) sink(builder.Take(), {batch_start, packets.end()});
}

}  // namespace shaderlog
