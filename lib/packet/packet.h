// The contract between a rewritten shader and the host. Sizes and offsets count 32-bit words.
//
// Before a logging command, the agent pushes the address of the command's Slot, which leads to log memory
// (log_memory.h). The active lanes of a subgroup reserve one packet there with one atomic, and write:
//
//   header      4 words   see PacketHeader
//   geometry    8 words   compute, task, mesh: workgroup x y z, the packed group size - 1, groups x y z, 0
//               4 words   ray tracing: launch size x y z, 0
//   id columns  1         compute, task, mesh: the packed local id
//               3         ray tracing: launch id x, y, z
//               2         other stages: the low and high halves of the invocation key
//   values      a column for each of Site::words()
//   padding     up to a multiple of 4 words
//
// A column has a word for each active lane. Shaders use no barrier, which could hide a race in the program,
// so the words land in any order: a packet is complete once its two check words both match.
//
// Traces and checks write compact packets, which have one lane. A compact packet holds a header, the
// arguments of each site that shares its key, and padding. In place of a tag, its header has the offset of
// the invocation header. An invocation header is a full packet with one lane and no arguments: it gives the
// tag, the ids and the fragment fields, and yields no record.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "lib/record/invocation.h"
#include "lib/record/limits.h"

namespace shaderlog {

// Says which command wrote a packet. It holds the low bits of the dispatch number, and how certain that
// number is.
class CommandTag {
 public:
  static constexpr uint32_t kNumberBits = 30;

  enum class Certainty : uint32_t {
    kExact,
    kSameSubmit,     // The submit runs this recorded command more than once.
    kSameRecording,  // Several pending submits run it.
  };

  explicit constexpr CommandTag(uint32_t bits) : bits_(bits) {}
  constexpr CommandTag(uint64_t dispatch, Certainty certainty)
      : bits_((static_cast<uint32_t>(dispatch) & kNumberMask) | static_cast<uint32_t>(certainty)
                                                                    << kNumberBits) {}

  constexpr uint32_t bits() const { return bits_; }
  constexpr Certainty certainty() const { return static_cast<Certainty>(bits_ >> kNumberBits); }
  // Returns the highest dispatch number below `submitted` that has this tag's low bits. If there is none, the
  // result is at least `submitted`.
  constexpr uint64_t Dispatch(uint64_t submitted) const {
    return submitted - 1 - ((submitted - 1 - bits_) & kNumberMask);
  }

 private:
  static constexpr uint32_t kNumberMask = (1U << kNumberBits) - 1;

  uint32_t bits_;
};

// The parameters of one recorded command, which the host writes before each submit. If a shader reads the
// last 8 bytes of the push constants, a copy of the program's push constants follows the slot.
struct alignas(16) Slot {
  // The bits of `flags`.
  static constexpr uint32_t kOpen = 1;      // Without it, nothing is logged.
  static constexpr uint32_t kFiltered = 2;  // Records must pass a GPU filter (gpu_filter.h).
  static constexpr uint32_t kSecondGpuFilter = 4;
  static constexpr uint32_t kPipelineIsNamed = 8;
  static constexpr uint32_t kTraced = 16;
  static constexpr uint32_t kOnlyFirstTraced = 32;  // Only invocation 0, or the fragment that sets `elected`.
  static constexpr uint32_t kRaced = 64;
  static constexpr uint32_t kOnlyEndsRaced = 128;  // Only the first and the last kRacedWorkgroups workgroups.
  static constexpr uint32_t kBuffersRaced = 256;   // Also the buffers that the shader writes.
  static constexpr uint32_t kInputsRaced = 512;    // Also those that it only reads, which may overlap them.

  uint64_t log_address = 0;
  uint32_t tag = 0;  // A CommandTag.
  uint32_t flags = 0;
  // A shader may read an address in two halves. So the host writes a new GPU filter's address to the entry
  // that no pending submit reads, and selects it with kSecondGpuFilter.
  std::array<uint64_t, 2> gpu_filter_addresses{};
  Extent first_group{};
  uint32_t elected = 0;          // The one word that shaders write.
  uint64_t touched_address = 0;  // Where `--check hazards` has the shaders say what they touched. May be 0.
  uint64_t bounds_address = 0;   // The table of `--check bounds` (bounds_table.h). May be 0.
};

// The first words of every packet. When the agent takes a packet, it inverts `header_check`, and replaces
// `payload_check` with the number of the message that carries the packet's records.
struct PacketHeader {
  uint32_t site_and_lanes;  // The site's key << 8 | the lanes. See PacketLanes.
  uint32_t tag;
  uint32_t header_check;   // See HeaderCheck.
  uint32_t payload_check;  // See PayloadCheck in packet_scanner.h.
};

constexpr uint32_t kSiteKeyBits = 24;
constexpr uint32_t kMaxLanes = 128;
constexpr uint32_t kPacketHeaderWords = 4;
constexpr uint32_t kPacketAlignment = 4;

// The low byte of `site_and_lanes`. Up to kMaxLanes, it is the number of lanes. A larger byte marks a lane
// that reserved for several, and then found itself alone: it is their number plus kSpareRoomBias.
constexpr uint32_t kSpareRoomBias = kMaxLanes - 1;
struct PacketLanes {
  explicit constexpr PacketLanes(uint8_t byte)
      : written(byte <= kMaxLanes ? byte : 1), reserved(byte <= kMaxLanes ? byte : byte - kSpareRoomBias) {}

  uint32_t written;
  uint32_t reserved;  // The next packet starts where one of this many lanes would end.
};

constexpr uint32_t GeometryWords(Stage stage) {
  return HasWorkgroups(stage) ? 8 : IsRayTracing(stage) ? 4 : 0;
}
constexpr uint32_t IdColumns(Stage stage) { return HasWorkgroups(stage) ? 1 : IsRayTracing(stage) ? 3 : 2; }

constexpr uint32_t PacketWords(Stage stage, uint32_t value_words, uint32_t lanes) {
  const uint32_t words = kPacketHeaderWords + GeometryWords(stage) + (IdColumns(stage) + value_words) * lanes;
  return (words + kPacketAlignment - 1) / kPacketAlignment * kPacketAlignment;
}

constexpr uint32_t CompactPacketWords(uint32_t argument_words) {
  return (kPacketHeaderWords + argument_words + kPacketAlignment - 1) / kPacketAlignment * kPacketAlignment;
}

constexpr uint32_t kMaxPacketWords = PacketWords(Stage::kRayGen, kMaxRecordWords, kMaxLanes);

// A packed local id is one word: 11 bits of x, 11 of y and 10 of z, from the lowest bit up.
constexpr uint32_t kLocalYShift = 11;
constexpr uint32_t kLocalZShift = 22;
constexpr Extent UnpackLocal(uint32_t word) {
  constexpr uint32_t kMask = (1U << kLocalYShift) - 1;
  return {word & kMask, word >> kLocalYShift & kMask, word >> kLocalZShift};
}

// One step of both checks.
constexpr uint32_t kMixMultiplier = 0x9E3779B1;
constexpr uint32_t kMixShift = 15;
constexpr uint32_t Mix(uint32_t state, uint32_t word) {
  const uint32_t product = (state ^ word) * kMixMultiplier;
  return product ^ product >> kMixShift;
}

// Ties a header to its place and to the current use of the log memory, so that a stale one never passes.
constexpr uint32_t HeaderCheck(uint32_t epoch, uint32_t offset, uint32_t site_and_lanes, uint32_t tag) {
  return Mix(Mix(Mix(epoch, offset), site_and_lanes), tag);
}

// The payload check is the sum of several chains of Mix:
// - One runs over the geometry, and starts from the header check.
// - One runs down each lane's columns, and starts from the header check plus the lane's rank.

}  // namespace shaderlog
