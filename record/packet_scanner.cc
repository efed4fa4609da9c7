#include "record/packet_scanner.h"

#include <atomic>
#include <cstring>
#include <numeric>

namespace shaderlog {

void PacketShapes::Update(const Definitions& definitions) {
  for (const auto& site : definitions.sites().subspan(known_sites_)) {
    shapes_[site->key] = {site->id, static_cast<uint16_t>(site->words()),
                          definitions.shader(site->shader).stage};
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

std::vector<Packet> PacketScanner::Next(const PacketShapes& shapes, Gaps gaps,
                                        const std::array<WordRange, 2>& used) {
  std::vector<Packet> packets;
  for (size_t region = 0; region < used.size(); ++region) {
    // The reserve is used only once the main region is full, so it holds later records.
    const bool main_is_full = used[0].end == memory_.layout().regions[0].end;
    if (region != 0 && !main_is_full && gaps == Gaps::kWait) break;

    for (uint32_t& position = positions_[region]; position < used[region].end;) {
      if (packets.size() == kMaxPackets) return packets;
      if (const std::optional<Found> found = ReadAt(position, shapes)) {
        const Packet& packet = found->packet;
        position += PacketWords(packet.shape.stage, packet.shape.value_words, packet.lanes);
        if (!found->delivered) packets.push_back(packet);
      } else if (gaps == Gaps::kWait) {
        return packets;
      } else {
        position += kPacketAlignment;
        skipped_gaps_ = true;
      }
    }
  }
  return packets;
}

bool PacketScanner::HasPassed(const std::array<WordRange, 2>& used) const {
  return positions_[0] >= used[0].end && positions_[1] >= used[1].end;
}

std::optional<PacketScanner::Found> PacketScanner::ReadAt(uint32_t offset, const PacketShapes& shapes) const {
  PacketHeader header;
  std::memcpy(&header, memory_.words() + offset, sizeof header);
  const uint32_t check = HeaderCheck(epoch_, offset, header.site_and_lanes, header.tag);
  const bool taken = header.header_check == ~check;
  if (header.header_check != check && !taken) return std::nullopt;

  const uint32_t lanes = header.site_and_lanes & 0xFF;
  const PacketShape* shape = shapes.Find(header.site_and_lanes >> 8);
  if (shape == nullptr || lanes == 0 || lanes > kMaxLanes) return std::nullopt;
  const Packet packet{offset, lanes, CommandTag(header.tag), *shape};
  if (taken) return Found{packet, static_cast<int32_t>(header.payload_check - last_delivered_) <= 0};

  const uint32_t* payload = memory_.words() + offset + kPacketHeaderWords;
  if (header.payload_check != PayloadCheck(payload, *shape, lanes, check)) return std::nullopt;
  return Found{packet};
}

void MarkTaken(const LogMemory& memory, std::span<const Packet> packets, uint64_t message) {
  for (const Packet& packet : packets) {
    // Both words change in one store, so a program killed here leaves either state and no other.
    uint32_t* checks =
        memory.words() + packet.offset + offsetof(PacketHeader, header_check) / sizeof(uint32_t);
    const uint64_t mark = PairKey(~checks[0], static_cast<uint32_t>(message));
    std::atomic_ref(*reinterpret_cast<uint64_t*>(checks)).store(mark, std::memory_order_release);
  }
}

uint32_t PayloadCheck(const uint32_t* payload, const PacketShape& shape, uint32_t lanes,
                      uint32_t header_check) {
  const uint32_t* columns = payload + GeometryWords(shape.stage);
  const uint32_t geometry = std::accumulate(payload, columns, header_check, Mix);

  std::array<uint32_t, kMaxLanes> chains;
  std::iota(chains.begin(), chains.begin() + lanes, header_check);
  for (uint32_t left = IdColumns(shape.stage) + shape.value_words; left > 0; --left, columns += lanes) {
    for (uint32_t lane = 0; lane < lanes; ++lane) chains[lane] = Mix(chains[lane], columns[lane]);
  }
  return std::accumulate(chains.begin(), chains.begin() + lanes, geometry);
}

}  // namespace shaderlog
