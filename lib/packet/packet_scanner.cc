#include "lib/packet/packet_scanner.h"

#include <algorithm>
#include <atomic>
#include <cstring>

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

bool IsTaken(const PacketHeader& header, uint32_t epoch, uint32_t offset) {
  return header.header_check == ~HeaderCheck(epoch, offset, header.site_and_lanes, header.tag);
}

bool IsHeader(const PacketHeader& header, uint32_t epoch, uint32_t offset) {
  return header.header_check == HeaderCheck(epoch, offset, header.site_and_lanes, header.tag) ||
         IsTaken(header, epoch, offset);
}

uint64_t WorkgroupOf(const LogMemory& memory, const Packet& packet) {
  if (!HasWorkgroups(packet.shape.stage)) return 0;
  const uint32_t* id = packet.geometry(memory);
  return PairKey(id[0], id[1] + (id[2] << 16));
}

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

void OnThisThread(size_t parts, const PartStep& work, const PartStep& finish) {
  for (size_t part = 0; part < parts; ++part) {
    work(part);
    finish(part);
  }
}

std::vector<Packet> PacketScanner::Next(const PacketShapes& shapes, Gaps gaps) {
  std::vector<Packet> packets;
  Next(shapes, gaps, memory_.Used(), OnThisThread, packets);
  return packets;
}

void PacketScanner::Next(const PacketShapes& shapes, Gaps gaps, const std::array<WordRange, 2>& used,
                         const ParallelFor& parallel_for, std::vector<Packet>& packets) {
  packets.clear();
  for (size_t region = 0; region < used.size(); ++region) {
    uint32_t& position = positions_[region];
    SHADERLOG_ASSERT(position % kPacketAlignment == 0);
    SHADERLOG_ASSERT(used[region].end <= memory_.layout().regions[region].end);
    if (position < used[region].end) {
      position = ScanInChunks(shapes, gaps, {position, used[region].end}, parallel_for, packets);
      if (!packets.empty() || gaps == Gaps::kWait) return;
    }
    // The reserve is used only once the main region is full, so it holds later records.
    if (gaps == Gaps::kWait && used[0].end != memory_.layout().regions[0].end) return;
  }
}

bool PacketScanner::HasPassed(const std::array<WordRange, 2>& used) const {
  return positions_[0] >= used[0].end && positions_[1] >= used[1].end;
}

// Only the packet before it says where a packet starts. So a thread guesses where its chunk's first one does,
// and the chunk is scanned again if the chunk before it ends elsewhere. Returns how far the scan got.
uint32_t PacketScanner::ScanInChunks(const PacketShapes& shapes, Gaps gaps, WordRange range,
                                     const ParallelFor& parallel_for, std::vector<Packet>& packets) {
  std::vector<Chunk> chunks((range.end - range.begin + kChunkWords - 1) / kChunkWords);
  const auto words_of = [&](size_t chunk) {
    const auto begin = static_cast<uint32_t>(range.begin + chunk * kChunkWords);
    return WordRange{begin, std::min(begin + kChunkWords, range.end)};
  };
  uint32_t position = range.begin;
  std::atomic<bool> is_over = false;
  const auto scan = [&](size_t index) {
    if (is_over) return;
    const WordRange words = words_of(index);
    chunks[index] = FollowHeaders(shapes, gaps, {FindHeader(words), words.end});
  };
  const auto take = [&](size_t index) {
    Chunk chunk = std::move(chunks[index]);
    if (is_over) return;
    if (chunk.scanned.begin != position) chunk = FollowHeaders(shapes, gaps, {position, words_of(index).end});
    packets.insert(packets.end(), chunk.packets.begin(), chunk.packets.end());
    position = chunk.scanned.end;
    skipped_gaps_ |= chunk.has_gap && gaps == Gaps::kSkip;
    is_over = (chunk.has_gap && gaps == Gaps::kWait) || packets.size() >= kEnoughPackets;
  };
  parallel_for(chunks.size(), scan, take);
  return position;
}

// Returns the first offset whose words pass for a header, or the range's end.
uint32_t PacketScanner::FindHeader(WordRange range) const {
  uint32_t offset = range.begin;
  for (; offset < range.end; offset += kPacketAlignment) {
    if (IsHeader(HeaderAt(offset), epoch_, offset)) break;
  }
  return offset;
}

PacketScanner::Chunk PacketScanner::FollowHeaders(const PacketShapes& shapes, Gaps gaps,
                                                  WordRange range) const {
  constexpr uint32_t kUsualPacketWords = 40;
  Chunk chunk;
  chunk.packets.reserve((std::max(range.begin, range.end) - range.begin) / kUsualPacketWords);
  const PacketShape* shape = nullptr;
  uint32_t shape_key = 0;
  uint32_t position = range.begin;
  while (position < range.end) {
    const PacketHeader header = HeaderAt(position);
    const uint32_t key = header.site_and_lanes >> 8;
    const PacketLanes lanes(header.site_and_lanes & 0xFF);
    const bool is_header = IsHeader(header, epoch_, position) && lanes.written != 0;
    if (is_header && (shape == nullptr || key != shape_key)) {
      shape = shapes.Find(key);
      shape_key = key;
    }
    Packet packet{position, lanes.written, CommandTag(header.tag), shape != nullptr ? *shape : PacketShape(),
                  position};
    if (!is_header || shape == nullptr || (IsCompact(*shape) && !FindInvocationHeader(shapes, packet))) {
      chunk.has_gap = true;
      if (gaps == Gaps::kWait) break;
      position += kPacketAlignment;
      continue;
    }
    const uint32_t words = IsCompact(*shape) ? CompactPacketWords(shape->value_words)
                                             : PacketWords(shape->stage, shape->value_words, lanes.reserved);
    // The processor's own prefetching stops at the end of each page.
    constexpr uint32_t kWordsAhead = 1024;
    Prefetch(memory_, {position + kWordsAhead, position + kWordsAhead + words});

    const bool is_delivered = IsTaken(header, epoch_, position) &&
                              static_cast<int32_t>(header.payload_check - last_delivered_) <= 0;
    if (!is_delivered && shape->form != PacketShape::Form::kInvocationHeader) {
      if (IsComplete(header, packet)) {
        packet.workgroup = WorkgroupOf(memory_, packet);
        chunk.packets.push_back(packet);
      } else {
        chunk.has_gap = true;
        if (gaps == Gaps::kWait) break;
      }
    }
    position += words;
  }
  chunk.scanned = {range.begin, position};
  return chunk;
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
  return IsComplete(header, {offset, 1, compact.tag, *shape});
}

PacketHeader PacketScanner::HeaderAt(uint32_t offset) const {
  PacketHeader header;
  std::memcpy(&header, memory_.words() + offset, sizeof header);
  return header;
}

bool PacketScanner::IsComplete(const PacketHeader& header, const Packet& packet) const {
  const uint32_t* payload = memory_.words() + packet.offset + kPacketHeaderWords;
  return IsTaken(header, epoch_, packet.offset) ||  // It was complete when it was taken.
         header.payload_check == PayloadCheck(payload, packet.shape, packet.lanes, header.header_check);
}

void Prefetch(const LogMemory& memory, WordRange range) {
  constexpr uint32_t kCacheLineWords = 16;
  const size_t end = std::min<size_t>(range.end, memory.layout().words);
  for (size_t word = range.begin; word < end; word += kCacheLineWords)
    __builtin_prefetch(memory.words() + word);
}

#ifdef __x86_64__
[[gnu::target("prfchw")]]  // Without it, a prefetch is only for reading.
#endif
void MarkTaken(const LogMemory& memory, std::span<const Packet> packets, uint64_t message) {
  for (const Packet& packet : packets) __builtin_prefetch(memory.words() + packet.offset, /*for writing=*/1);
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
  uint32_t sum = header_check;
  for (const uint32_t word : std::span(payload, columns)) sum = Mix(sum, word);
  const uint32_t width = (IsCompact(shape) ? 0 : IdColumns(shape.stage)) + shape.value_words;

  using Lanes [[gnu::vector_size(32)]] = uint32_t;
  constexpr uint32_t kVectorLanes = sizeof(Lanes) / sizeof(uint32_t);
  Lanes sums{};
  uint32_t lane = 0;
  for (; lane + kVectorLanes <= lanes; lane += kVectorLanes) {
    Lanes chains = Lanes{0, 1, 2, 3, 4, 5, 6, 7} + (header_check + lane);
    for (size_t column = 0; column < width; ++column) {
      Lanes words;
      std::memcpy(&words, columns + column * lanes + lane, sizeof words);
      chains = (chains ^ words) * kMixMultiplier;
      chains ^= chains >> kMixShift;
    }
    sums += chains;
  }
  for (uint32_t i = 0; i < kVectorLanes; ++i) sum += sums[i];
  for (; lane < lanes; ++lane) {
    uint32_t chain = header_check + lane;
    for (size_t column = 0; column < width; ++column) chain = Mix(chain, columns[column * lanes + lane]);
    sum += chain;
  }
  return sum;
}

}  // namespace shaderlog
