#include "record/packet_decoder.h"

#include <algorithm>
#include <tuple>

namespace shaderlog {
namespace {

const uint32_t* GeometryOf(const LogMemory& memory, const Packet& packet) {
  return memory.words() + packet.offset + kPacketHeaderWords;
}

// All of an invocation's packets compare equal here, so a stable sort keeps its program order.
std::vector<Packet> SortPackets(const LogMemory& memory, std::span<const Packet> packets,
                                uint64_t submitted) {
  struct Place {
    uint64_t command_and_stage;
    uint64_t workgroup;
    uint32_t index;
  };
  std::vector<Place> places;
  places.reserve(packets.size());
  for (const Packet& packet : packets) {
    const Stage stage = InvokingStage(packet.shape.stage);
    const uint32_t* geometry = GeometryOf(memory, packet);
    places.push_back({packet.tag.Dispatch(submitted) << 4 | static_cast<uint8_t>(stage),
                      HasWorkgroups(stage) ? PairKey(geometry[0], geometry[1] + (geometry[2] << 16)) : 0,
                      static_cast<uint32_t>(places.size())});
  }
  const auto before = [](const Place& a, const Place& b) {
    return std::tie(a.command_and_stage, a.workgroup) < std::tie(b.command_and_stage, b.workgroup);
  };
  if (!std::ranges::is_sorted(places, before)) std::ranges::stable_sort(places, before);

  std::vector<Packet> sorted;
  sorted.reserve(packets.size());
  for (const Place& place : places) sorted.push_back(packets[place.index]);
  return sorted;
}

// The command that a tag names, less whatever the tag can't vouch for.
Command Attribute(CommandTag tag, CommandSource& commands) {
  std::optional<Command> command = commands.Find(tag.Dispatch(commands.submitted()));
  if (!command) return {{.time = Now()}};
  if (tag.certainty() != CommandTag::Certainty::kExact) command->origin.dispatch.reset();
  if (tag.certainty() >= CommandTag::Certainty::kSameRecording) {
    command->origin.submit.reset();
    command->origin.frame.reset();
  }
  return *command;
}

Grid GridOf(Stage stage, const uint32_t* geometry, const Work& work) {
  if (IsRayTracing(stage)) return {{geometry[0], geometry[1], geometry[2]}, {1, 1, 1}};
  if (!HasWorkgroups(stage)) return {};
  Grid grid{.group_size = UnpackLocal(geometry[3])};
  for (size_t axis = 0; axis < 3; ++axis) {
    // With a base, the grid starts at 0 all the same, so that each global id has a thread number of its own.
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

}  // namespace

void DecodePackets(const LogMemory& memory, std::span<const Packet> packets, CommandSource& commands,
                   const BatchSink& sink) {
  const std::vector<Packet> sorted = SortPackets(memory, packets, commands.submitted());
  BatchBuilder builder;
  auto batch_start = sorted.begin();
  Work work;
  SectionHeader section;
  std::array<uint64_t, kMaxLanes> keys;

  for (auto packet = sorted.begin(); packet != sorted.end(); ++packet) {
    if (!builder.HasRoom(packet->lanes)) sink(builder.Take(), {std::exchange(batch_start, packet), packet});

    const bool new_command = packet == sorted.begin() || packet->tag.bits() != packet[-1].tag.bits();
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
    builder.Append(packet->shape.site, packet->shape.value_words, invocations,
                   geometry + GeometryWords(stage) + IdColumns(stage) * packet->lanes);
  }
  if (builder.size() != 0) sink(builder.Take(), {batch_start, sorted.end()});
}

}  // namespace shaderlog
