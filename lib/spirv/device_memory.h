#pragma once

#include <array>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// The types through which generated code reaches memory by its device address.
struct MemoryViews {
  explicit MemoryViews(Editor& editor);

  Id words;  // The type of a pointer to a uint[].
  Id quads;  // The type of a pointer to a uvec4[].
};

// Emits accesses to the memory at one device address. The address must be aligned to a quad, which is four
// words.
class DeviceMemory {
 public:
  // `address` is a uvec2.
  DeviceMemory(Builder& code, const MemoryViews& views, Id address);

  Id WordPointer(Id index) const;
  Id LoadWord(Id index) const;
  void StoreWord(Id index, Id value) const;
  std::array<Id, 4> LoadQuadAt(size_t byte_offset) const;
  void StoreQuad(Id index, std::span<const Id> values) const;

 private:
  Id Element(Id view, Id type, Id index) const;

  Builder& code_;
  Id words_;
  Id quads_;
};

// The first two of `halves` are the low and the high word of an address. IsAddress emits a test that it isn't
// null, and JoinAddress makes a uvec2 of it.
Id IsAddress(Builder& code, std::span<const Id> halves);
Id JoinAddress(Builder& code, std::span<const Id> halves);

constexpr uint32_t WordAt(size_t byte_offset) {
  return static_cast<uint32_t>(byte_offset / sizeof(uint32_t));
}

}  // namespace shaderlog::spirv
