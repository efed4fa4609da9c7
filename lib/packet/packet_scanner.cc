#include "lib/packet/packet_scanner.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "lib/base/assert.h"
#include "lib/base/vectorized.h"

namespace shaderlog {

namespace {

// Returns whether `site` shares the compact packet that starts with `first`. Definitions are untrusted, so
// this tests the limits too.
bool CanJoin(const PacketShape& shape, const Site& first, const Site& site) {
  return first.has_compact_packets() && site.has_compact_packets() &&
         static_cast<uint32_t>(site.id) == static_cast<uint32_t>(first.id) + shape.sites &&
         site.shader == first.shader && site.extra_ids == first.extra_ids &&
         site.fragment == first.fragment && shape.sites < kMaxSitesInPacket &&
         shape.value_words + site.format.words() <= kMaxRecordWords;
}

PacketShape ShapeOf(const Site& site, Stage stage) {
  using enum PacketShape::Form;
  static_assert(kMaxRecordWords <= UINT8_MAX);
  if (site.has_compact_packets())
    return {site.id, static_cast<uint8_t>(site.format.words()), stage, kCompact};
  return {site.id, static_cast<uint8_t>(site.words()), stage,
          site.kind() == SiteKind::kInvocationHeader ? kInvocationHeader : kFull};
}

bool IsCompact(const PacketShape& shape) { return shape.form == PacketShape::Form::kCompact; }

}  // namespace

void PacketShapes::Update(const Definitions& definitions) {
  SHADERLOG_ASSERT(known_sites_ <= definitions.sites().size());
  for (const auto& site : definitions.sites().subspan(known_sites_)) {
    const auto [entry, is_new] = shapes_.try_emplace(site->key);
    PacketShape& shape = entry->second;
    if (!is_new && CanJoin(shape, definitions.site(shape.site), *site)) {
      shape.value_words += static_cast<uint8_t>(site->format.words());
      ++shape.sites;
    } else {
      shape = ShapeOf(*site, definitions.shader(site->shader).stage);
    }
  }
  known_sites_ = definitions.sites().size();
}

const PacketShape* PacketShapes::Find(uint32_t site_key) const {
  const auto found = shapes_.find(site_key);
  return found == shapes_.end() ? nullptr : &found->second;
}

PacketScanner::PacketScanner(const LogMemory& memory, uint32_t epoch, uint64_t last_delivered)
    : memory_(memory),
      epoch_(epoch),
      last_delivered_(static_cast<uint32_t>(last_delivered)),
      positions_{memory.layout().regions[0].begin, memory.layout().regions[1].begin} {}

void OnThisThread(size_t parts, const std::function<void(size_t)>& work) {
  for (size_t part = 0; part < parts; ++part) work(part);
}

std::vector<Packet> PacketScanner::Next(const PacketShapes& shapes, Gaps gaps,
                                        const std::array<WordRange, 2>& used,
                                        const ParallelFor& parallel_for) {
  for (size_t region = 0; region < used.size(); ++region) {
    uint32_t& position = positions_[region];
    SHADERLOG_ASSERT(position % kPacketAlignment == 0);
    SHADERLOG_ASSERT(used[region].end <= memory_.layout().regions[region].end);
    while (position < used[region].end) {
      std::vector<Packet> packets = FollowHeaders(shapes, gaps, position, used[region].end);
      KeepComplete(packets, gaps, position, parallel_for);
      if (!packets.empty() || gaps == Gaps::kWait) return packets;
    }
    // The reserve is used only once the main region is full, so it holds later records.
    if (gaps == Gaps::kWait && used[0].end != memory_.layout().regions[0].end) break;
  }
  return {};
}

bool PacketScanner::HasPassed(const std::array<WordRange, 2>& used) const {
  return positions_[0] >= used[0].end && positions_[1] >= used[1].end;
}

// Lists the packets whose headers are good, and that are yet to be delivered.
std::vector<Packet> PacketScanner::FollowHeaders(const PacketShapes& shapes, Gaps gaps, uint32_t& position,
                                                 uint32_t end) {
  // Each header leads to the next, so without prefetching the loop would wait for memory at every step.
  constexpr uint32_t kPacketsToPrefetch = 16;
  std::vector<Packet> packets;
  const PacketShape* shape = nullptr;
  uint32_t shape_key = 0;
  while (position < end && packets.size() < kMaxPackets) {
    const PacketHeader header = HeaderAt(position);
    const uint32_t check = HeaderCheck(epoch_, position, header.site_and_lanes, header.tag);
    const uint32_t key = header.site_and_lanes >> 8;
    const PacketLanes lanes(header.site_and_lanes & 0xFF);
    const bool taken = header.header_check == ~check;
    const bool is_header = (taken || header.header_check == check) && lanes.written != 0;
    if (is_header && (shape == nullptr || key != shape_key)) {
      shape = shapes.Find(key);
      shape_key = key;
    }
    Packet packet{position, lanes.written, CommandTag(header.tag), shape != nullptr ? *shape : PacketShape(),
                  position};
    if (!is_header || shape == nullptr || (IsCompact(*shape) && !FindInvocationHeader(shapes, packet))) {
      if (gaps == Gaps::kWait) break;
      position += kPacketAlignment;
      skipped_gaps_ = true;
      continue;
    }
    const bool delivered = taken && static_cast<int32_t>(header.payload_check - last_delivered_) <= 0;
    if (!delivered && shape->form != PacketShape::Form::kInvocationHeader) packets.push_back(packet);
    const uint32_t words = IsCompact(*shape) ? CompactPacketWords(shape->value_words)
                                             : PacketWords(shape->stage, shape->value_words, lanes.reserved);
    __builtin_prefetch(memory_.words() + std::min(position + kPacketsToPrefetch * words, end));
    position += words;
  }
  return packets;
}

void PacketScanner::KeepComplete(std::vector<Packet>& packets, Gaps gaps, uint32_t& position,
                                 const ParallelFor& parallel_for) {
  constexpr size_t kPacketsInPart = 1024;
  parallel_for((packets.size() + kPacketsInPart - 1) / kPacketsInPart, [&](size_t part) {
    const size_t end = std::min(packets.size(), (part + 1) * kPacketsInPart);
    for (size_t i = part * kPacketsInPart; i < end; ++i) {
      if (!IsComplete(packets[i])) packets[i].lanes = 0;
    }
  });
  const auto first_incomplete = std::ranges::find(packets, 0U, &Packet::lanes);
  if (first_incomplete == packets.end()) return;
  if (gaps == Gaps::kWait) {
    position = first_incomplete->offset;
    packets.erase(first_incomplete, packets.end());
  } else {
    skipped_gaps_ = true;
    std::erase_if(packets, [](const Packet& packet) { return packet.lanes == 0; });
  }
}

// Gives a compact packet the tag and the ids of its invocation header. Returns false unless that is complete.
bool PacketScanner::FindInvocationHeader(const PacketShapes& shapes, Packet& compact) const {
  const uint32_t offset = compact.tag.bits();
  if (compact.lanes != 1 || offset >= compact.offset) return false;
  const PacketHeader header = HeaderAt(offset);
  const PacketShape* shape = shapes.Find(header.site_and_lanes >> 8);
  if (shape == nullptr || shape->form != PacketShape::Form::kInvocationHeader ||
      header.header_check != HeaderCheck(epoch_, offset, header.site_and_lanes, header.tag)) {
    return false;
  }
  compact.tag = CommandTag(header.tag);
  compact.ids_offset = offset;
  return IsComplete({offset, 1, compact.tag, *shape});
}

PacketHeader PacketScanner::HeaderAt(uint32_t offset) const {
  PacketHeader header;
  std::memcpy(&header, memory_.words() + offset, sizeof header);
  return header;
}

bool PacketScanner::IsComplete(const Packet& packet) const {
  const PacketHeader header = HeaderAt(packet.offset);
  const uint32_t check = HeaderCheck(epoch_, packet.offset, header.site_and_lanes, header.tag);
  const uint32_t* payload = memory_.words() + packet.offset + kPacketHeaderWords;
  return header.header_check == ~check ||  // It was complete when it was taken.
         header.payload_check == PayloadCheck(payload, packet.shape, packet.lanes, check);
}

void MarkTaken(const LogMemory& memory, std::span<const Packet> packets, uint64_t message) {
  for (const Packet& packet : packets) {
    // One store changes both words, so a program that is killed here leaves the packet marked or unmarked.
    uint32_t* checks =
        memory.words() + packet.offset + offsetof(PacketHeader, header_check) / sizeof(uint32_t);
    const uint64_t mark = PairKey(~checks[0], static_cast<uint32_t>(message));
    std::atomic_ref(*reinterpret_cast<uint64_t*>(checks)).store(mark, std::memory_order_release);
  }
}

SHADERLOG_VECTORIZED uint32_t PayloadCheck(const uint32_t* payload, const PacketShape& shape, uint32_t lanes,
                                           uint32_t header_check) {
  const uint32_t* columns = payload + (IsCompact(shape) ? 0 : GeometryWords(shape.stage));
  const uint32_t geometry = std::accumulate(payload, columns, header_check, Mix);

  std::array<uint32_t, kMaxLanes> chains;
  std::iota(chains.begin(), chains.begin() + lanes, header_check);
  for (uint32_t left = (IsCompact(shape) ? 0 : IdColumns(shape.stage)) + shape.value_words; left > 0;
       --left, columns += lanes) {
    for (uint32_t lane = 0; lane < lanes; ++lane) chains[lane] = Mix(chains[lane], columns[lane]);
  }
  return std::accumulate(chains.begin(), chains.begin() + lanes, geometry);
}

}  // namespace shaderlog
