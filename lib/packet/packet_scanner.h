// Finds the complete packets in log memory. Shaders may still be writing to it, and may have written
// anything.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/packet/log_memory.h"
#include "lib/packet/packet.h"
#include "lib/record/definitions.h"

namespace shaderlog {

// The layout of the packets that have one site key.
struct PacketShape {
  enum class Form : uint8_t { kFull, kInvocationHeader, kCompact };

  SiteId site{};
  uint8_t value_words = 0;  // The number of value words in each lane.
  Stage stage = Stage::kCompute;
  Form form = Form::kFull;
  uint8_t sites = 1;  // How many consecutive sites, from `site` on, share a compact packet.
};

// Maps site keys to packet shapes. Not thread-safe.
class PacketShapes {
 public:
  // Learns the sites that `definitions` has gained since the last call.
  void Update(const Definitions& definitions);
  // Returns null for an unknown key.
  const PacketShape* Find(uint32_t site_key) const;

 private:
  std::unordered_map<uint32_t, PacketShape> shapes_;
  size_t known_sites_ = 0;
};

// A packet that passed its checks, and lies wholly inside the memory.
struct Packet {
  uint32_t offset = 0;
  uint32_t lanes = 0;
  CommandTag tag{0};
  PacketShape shape;
  uint32_t ids_offset = 0;  // The offset of its geometry and ids: its own, or its invocation header's.
  uint64_t workgroup = 0;   // A number that sorts workgroups by z, y and x. 0 in a stage that has none.

  uint32_t rows() const { return lanes * shape.sites; }
  const uint32_t* geometry(const LogMemory& memory) const {
    return memory.words() + ids_offset + kPacketHeaderWords;
  }
};

// What to do at words that were reserved but hold no complete packet.
enum class Gaps {
  kWait,  // A shader is still writing there. Reading on could overtake an invocation's earlier record.
  kSkip,  // Nothing will be written any more.
};

// Calls `work` with each number below `parts` on any thread, and then `finish` with it on this one, in order.
using PartStep = std::function<void(size_t part)>;
using ParallelFor = std::function<void(size_t parts, const PartStep& work, const PartStep& finish)>;
void OnThisThread(size_t parts, const PartStep& work, const PartStep& finish);

// Scans one epoch of a log memory from start to end, over as many calls as it takes. It returns each complete
// packet once. Not thread-safe.
class PacketScanner {
 public:
  // Threads scan the memory in chunks of this many words.
  static constexpr uint32_t kChunkWords = 1 << 16;
  // A call takes no further chunk once it has this many packets, which bounds its result's memory.
  static constexpr size_t kEnoughPackets = 1 << 19;

  // `last_delivered` is for salvage: it is the number of the last message that a dead agent delivered. The
  // scanner returns the packets that were taken for later messages again.
  PacketScanner(const LogMemory& memory, uint32_t epoch, uint64_t last_delivered = 0);

  // Returns the next packets, in the order of their reservation. The result is empty if none is ready.
  std::vector<Packet> Next(const PacketShapes& shapes, Gaps gaps);
  // Like the other Next, but scans only `used`, which is an earlier result of LogMemory::Used. The result
  // replaces the contents of `packets`, so that a flood can reuse their memory.
  void Next(const PacketShapes& shapes, Gaps gaps, const std::array<WordRange, 2>& used,
            const ParallelFor& parallel_for, std::vector<Packet>& packets);
  // Whether the scan has passed all that `used` covers.
  bool HasPassed(const std::array<WordRange, 2>& used) const;
  // Whether the scan has skipped words, and with them an unknown number of records.
  bool skipped_gaps() const { return skipped_gaps_; }

 private:
  // The complete packets that are yet to be delivered, among those that start in a range of words.
  struct Chunk {
    WordRange scanned;
    std::vector<Packet> packets;
    bool has_gap = false;  // With Gaps::kWait, it is where the scan stopped.
  };

  uint32_t ScanInChunks(const PacketShapes& shapes, Gaps gaps, WordRange range,
                        const ParallelFor& parallel_for, std::vector<Packet>& packets);
  uint32_t FindHeader(WordRange range) const;
  Chunk FollowHeaders(const PacketShapes& shapes, Gaps gaps, WordRange range) const;
  bool FindInvocationHeader(const PacketShapes& shapes, Packet& compact) const;
  PacketHeader HeaderAt(uint32_t offset) const;
  bool IsComplete(const PacketHeader& header, const Packet& packet) const;

  LogMemory memory_;
  uint32_t epoch_;
  uint32_t last_delivered_;
  std::array<uint32_t, 2> positions_;  // By region.
  bool skipped_gaps_ = false;
};

// Has the processor load those of the words that lie inside the memory.
void Prefetch(const LogMemory& memory, WordRange range);

// Records in each packet that message number `message` carries its records. Mark a packet only once.
void MarkTaken(const LogMemory& memory, std::span<const Packet> packets, uint64_t message);

// Computes the check word of a packet's geometry and columns, which start at `payload`.
uint32_t PayloadCheck(const uint32_t* payload, const PacketShape& shape, uint32_t lanes,
                      uint32_t header_check);

}  // namespace shaderlog
