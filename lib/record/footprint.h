// What `--check hazards` learns about a command: its buffers, and the synchronization ahead of it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/bytes.h"
#include "lib/base/enum_names.h"

namespace shaderlog {

// The numbers of this file's enums are stored.
enum class BufferUse : uint8_t {
  kRead,
  kWrite,
  kAtomicRead,
  kAtomicWrite,
  kAppend,  // A plain write, at an index that an atomic has handed out.
};

inline constexpr EnumNames<BufferUse, 5> kBufferUseNames{
    {"read", "write", "atomic-read", "atomic-write", "append"}};

constexpr bool IsWrite(BufferUse use) { return use != BufferUse::kRead && use != BufferUse::kAtomicRead; }

// The ways to reach a buffer that the check can't follow.
enum class Unchecked : uint8_t { kAddress, kDynamicIndex, kTexels, kPointer, kNoSet, kUnknownCode };

inline constexpr EnumNames<Unchecked, 6> kUncheckedNames{{"device-address", "descriptor-index",
                                                          "texel-buffer", "variable-pointer",
                                                          "descriptor-buffer", "unknown-code"}};

// Returns a phrase such as "accesses by device address".
std::string_view Describe(Unchecked unchecked);

// Which descriptor a shader reaches a buffer through.
struct DescriptorNumber {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;

  auto operator<=>(const DescriptorNumber&) const = default;

  // Returns "set 0, binding 1", or "set 0, binding 1[2]" past an array's first element.
  std::string Text() const;
};

// A range of bytes in one buffer.
struct BufferPart {
  uint64_t number = 0;  // Counts the run's buffers from 1, as they are made.
  std::string name;     // Its debug name.
  uint64_t offset = 0;
  uint64_t size = 0;

  bool operator==(const BufferPart&) const = default;
};

struct UsedBuffer {
  BufferPart part;                             // The whole bound range.
  std::optional<DescriptorNumber> descriptor;  // None for the arguments of an indirect command.
  std::vector<BufferUse> uses;

  bool operator==(const UsedBuffer&) const = default;
};

// One side of a barrier, as VkPipelineStageFlags2 and VkAccessFlags2.
struct Scope {
  uint64_t stages = 0;
  uint64_t accesses = 0;

  bool operator==(const Scope&) const = default;

  // These return names such as "compute-shader" and "shader-write". A rare bit is given in hexadecimal.
  std::vector<std::string> StageNames() const;
  std::vector<std::string> AccessNames() const;
};

enum class BarrierKind : uint8_t {
  kPipeline,
  kImage,
  kSubpass,
  kSetEvent,
  kWaitEvent,
  kSemaphore,
  kHostWait
};

inline constexpr EnumNames<BarrierKind, 7> kBarrierKindNames{{"barrier", "image-barrier",
                                                              "subpass-dependency", "set-event", "wait-event",
                                                              "wait-semaphore", "host-wait"}};

// A barrier, or anything else that orders commands.
struct ListedBarrier {
  BarrierKind kind = BarrierKind::kPipeline;
  Scope source;
  Scope target;
  std::optional<BufferPart> buffer;

  bool operator==(const ListedBarrier&) const = default;
};

// The buffers that one command uses, and the barriers that come before it.
struct Footprint {
  // Each list holds at most this many. The check itself sees them all.
  static constexpr size_t kMaxListed = 64;

  bool operator==(const Footprint&) const = default;

  // If the list is full, these count the item in `omitted` instead.
  void Add(UsedBuffer buffer);
  void Add(ListedBarrier barrier);

  std::vector<ListedBarrier> barriers;  // Since the last dispatch, draw or trace on its queue.
  std::vector<UsedBuffer> buffers;
  std::vector<Unchecked> unchecked;
  uint64_t omitted = 0;  // How many barriers and buffers didn't fit in their lists.
};

void WriteFootprint(const Footprint& footprint, ByteWriter& out);
// Throws on malformed input.
Footprint ReadFootprint(ByteReader& in);

}  // namespace shaderlog
