// What an entry point does to the buffers and images of its descriptors. It ignores qualifiers such as
// `readonly`, and goes by the instructions.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "lib/record/footprint.h"
#include "lib/record/level.h"
#include "lib/spirv/entry_point.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {

enum class Resource : uint8_t { kStorageBuffer, kUniformBuffer, kStorageImage, kSampledImage };

constexpr bool IsImage(Resource resource) { return resource >= Resource::kStorageImage; }

struct ResourceAccess {
  static constexpr uint64_t kNoEnd = std::numeric_limits<uint64_t>::max();

  DescriptorNumber descriptor;
  Resource resource = Resource::kStorageBuffer;
  BufferUse use = BufferUse::kRead;
  // In a buffer, the access stays within these bytes of the binding. A computed index may reach its whole
  // array.
  uint64_t begin = 0;
  uint64_t end = kNoEnd;
  SourceLine source;      // The line of the first instruction that makes this access.
  uint32_t elements = 1;  // With a computed index into an array of images, how many it may choose from.
};

// Some instructions whose accesses a rewritten shader records together. See lib/packet/touch_table.h.
struct Measure {
  ResourceAccess access;
  size_t part_of = 0;        // Indexes `accesses`. Its measures cover all of its instructions.
  bool is_computed = false;  // If not, the shader records only whether they ran.
};

struct ResourceAccesses {
  // A descriptor has at most this many ranges for each use. The last one grows to cover any more.
  static constexpr size_t kMaxRanges = 8;
  // Each costs a driver several atomics to compile. Up to this many, each instruction has its own.
  static constexpr size_t kMaxMeasures = 16;

  std::vector<ResourceAccess> accesses;  // By descriptor, then use.
  std::set<Unchecked> unchecked;
  std::vector<Measure> measures;  // For storage buffers, storage images, and choices among images.
};

// One instruction's access to one resource.
struct FoundAccess {
  ResourceAccess access;
  Instruction instruction;
  bool is_computed = false;       // The place may be narrower than `access` says.
  Access pointer;                 // For a buffer.
  Id coordinate = 0;              // For a storage image.
  Id image_type = 0;              // The same.
  Id element = 0;                 // The computed index into an array of images.
  std::optional<size_t> measure;  // SummarizeAccesses sets it.
};

struct FoundAccesses {
  std::vector<FoundAccess> accesses;
  std::set<Unchecked> unchecked;
};

// Those to buffers, then those to images, each in the module's order.
FoundAccesses FindAccesses(const Module& module, EntryPoint entry);
// Merges them, and gives them their measures.
ResourceAccesses SummarizeAccesses(FoundAccesses& found, Stage stage);
// Does both.
ResourceAccesses ResourceAccessesOf(const Module& module, EntryPoint entry);

}  // namespace shaderlog::spirv
