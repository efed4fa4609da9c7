#include "lib/packet/sorted_packets.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>

#include "lib/record/stable_order.h"

namespace shaderlog {
namespace {

uint64_t CommandAndStageOf(const Packet& packet, uint64_t submitted) {
  return packet.tag.Dispatch(submitted) << 4 | static_cast<uint8_t>(InvokingStage(packet.shape.stage));
}

bool ShareWorkgroup(const Packet& a, const Packet& b) {
  return a.workgroup == b.workgroup && a.tag.bits() == b.tag.bits() && a.shape.stage == b.shape.stage &&
         HasWorkgroups(a.shape.stage);
}

std::span<const uint32_t> LocalIdsOf(const LogMemory& memory, const Packet& packet) {
  return {packet.geometry(memory) + GeometryWords(packet.shape.stage), packet.lanes};
}

// Sorts one workgroup's packets by thread, unless a thread may be in two of them. A GPU's subgroups log in
// any order, and this spares the sorting of their rows.
void SortSubgroups(const LogMemory& memory, std::span<Packet> packets) {
  if (std::ranges::is_sorted(packets, {},
                             [&](const Packet& packet) { return LocalIdsOf(memory, packet)[0]; }))
    return;

  struct Subgroup {
    uint32_t least_id;
    uint32_t greatest_id;
    Packet packet;
  };
  std::vector<Subgroup> subgroups;
  subgroups.reserve(packets.size());
  for (const Packet& packet : packets) {
    Subgroup& subgroup = subgroups.emplace_back(Subgroup{UINT32_MAX, 0, packet});
    for (const uint32_t id : LocalIdsOf(memory, packet)) {
      subgroup.least_id = std::min(subgroup.least_id, id);
      subgroup.greatest_id = std::max(subgroup.greatest_id, id);
    }
  }
  std::ranges::sort(subgroups, {}, &Subgroup::least_id);
  const auto overlap = [](const Subgroup& a, const Subgroup& b) { return a.greatest_id >= b.least_id; };
  if (std::ranges::adjacent_find(subgroups, overlap) == subgroups.end())
    std::ranges::transform(subgroups, packets.begin(), &Subgroup::packet);
}

}  // namespace

SortedPackets::SortedPackets(const LogMemory& memory, std::span<const Packet> packets, uint64_t submitted,
                             const ParallelFor& parallel_for)
    : memory_(memory), packets_(packets), order_(packets.size()) {
  // The packets may be too many for the cache, so what the sort needs is copied out in one pass.
  constexpr size_t kPacketsInShare = 1 << 13;
  const size_t count = packets.size();
  const auto workgroups = std::make_unique_for_overwrite<uint64_t[]>(count);
  const auto commands = std::make_unique_for_overwrite<uint64_t[]>(count);
  const auto rows_of = std::make_unique_for_overwrite<uint16_t[]>(count);
  std::atomic<bool> commands_differ = false;
  const auto copy_out = [&](size_t share) {
    uint64_t differences = 0;
    const uint64_t first_command = CommandAndStageOf(packets.front(), submitted);
    for (size_t i = share * kPacketsInShare; i < std::min(count, (share + 1) * kPacketsInShare); ++i) {
      workgroups[i] = packets[i].workgroup;
      commands[i] = CommandAndStageOf(packets[i], submitted);
      rows_of[i] = static_cast<uint16_t>(packets[i].rows());
      differences |= commands[i] ^ first_command;
    }
    if (differences != 0) commands_differ = true;
  };
  parallel_for((count + kPacketsInShare - 1) / kPacketsInShare, copy_out, [](size_t) {});
  std::iota(order_.begin(), order_.end(), 0);
  SortByKey({workgroups.get(), count}, order_);
  if (commands_differ) SortByKey({commands.get(), count}, order_);

  uint32_t room = 0;
  for (size_t i = 0; i < order_.size(); ++i) {
    const uint32_t rows = rows_of[order_[i]];
    if (rows > room) {
      part_starts_.push_back(i);
      room = kMaxBatchRows;
    }
    room -= rows;  // The scanner passes no packet that is larger than a batch.
  }
  part_starts_.push_back(order_.size());
}

std::vector<Packet> SortedPackets::Part(size_t part) const {
  std::vector<Packet> packets;
  packets.reserve(part_starts_[part + 1] - part_starts_[part]);
  for (size_t i = part_starts_[part]; i < part_starts_[part + 1]; ++i) packets.push_back(packets_[order_[i]]);
  for (const Packet& packet : packets) __builtin_prefetch(LocalIdsOf(memory_, packet).data());
  for (auto first = packets.begin(), last = first; first != packets.end(); first = last) {
    last = std::find_if_not(first + 1, packets.end(),
                            [&](const Packet& packet) { return ShareWorkgroup(*first, packet); });
    if (last - first > 1) SortSubgroups(memory_, {first, last});
  }
  return packets;
}

}  // namespace shaderlog
