#include "lib/record/footprint.h"

#include <bit>

#include "lib/record/limits.h"

namespace shaderlog {
namespace {

constexpr uint64_t kVersion = 1;

// By bit.
// clang-format off
constexpr std::array<std::string_view, 39> kStageBits{
    "top-of-pipe", "draw-indirect", "vertex-input", "vertex-shader", "tessellation-control-shader",
    "tessellation-evaluation-shader", "geometry-shader", "fragment-shader", "early-fragment-tests",
    "late-fragment-tests", "color-attachment-output", "compute-shader", "transfer", "bottom-of-pipe", "host",
    "all-graphics", "all-commands", "", "conditional-rendering", "task-shader", "mesh-shader",
    "ray-tracing-shader", "", "", "transform-feedback", "acceleration-structure-build", "", "", "", "", "", "",
    "copy", "resolve", "blit", "clear", "index-input", "vertex-attribute-input", "pre-rasterization-shaders"};
constexpr std::array<std::string_view, 35> kAccessBits{
    "indirect-command-read", "index-read", "vertex-attribute-read", "uniform-read", "input-attachment-read",
    "shader-read", "shader-write", "color-attachment-read", "color-attachment-write",
    "depth-stencil-attachment-read", "depth-stencil-attachment-write", "transfer-read", "transfer-write",
    "host-read", "host-write", "memory-read", "memory-write", "", "", "", "", "acceleration-structure-read",
    "acceleration-structure-write", "", "", "", "", "", "", "", "", "", "shader-sampled-read",
    "shader-storage-read", "shader-storage-write"};
// clang-format on

std::vector<std::string> NamesOfBits(uint64_t mask, std::span<const std::string_view> names) {
  std::vector<std::string> found;
  for (; mask != 0; mask &= mask - 1) {
    const auto bit = static_cast<size_t>(std::countr_zero(mask));
    const bool is_named = bit < names.size() && !names[bit].empty();
    found.push_back(is_named ? std::string(names[bit]) : fmt::format("{:#x}", uint64_t{1} << bit));
  }
  return found;
}

template <typename Enum>
void WriteEnums(const std::vector<Enum>& values, ByteWriter& out) {
  out.Varint(values.size());
  for (const Enum value : values) out.Varint(static_cast<uint8_t>(value));
}

template <typename Enum, size_t kCount>
std::vector<Enum> ReadEnums(const EnumNames<Enum, kCount>& names, ByteReader& in) {
  std::vector<Enum> values(in.AtMost(kCount, "the length of a footprint's list"));
  for (Enum& value : values) value = names.FromNumber(in.Varint());
  return values;
}

void WritePart(const BufferPart& part, ByteWriter& out) {
  out.Varint(part.number);
  out.String(part.name);
  out.Varint(part.offset);
  out.Varint(part.size);
}

// A braced list is evaluated in order.
BufferPart ReadPart(ByteReader& in) {
  return {in.Varint(), std::string(in.Raw(in.AtMost(kMaxLabelBytes, "a name's length"))), in.Varint(),
          in.Varint()};
}

}  // namespace

std::string_view Describe(Unchecked unchecked) {
  constexpr EnumNames<Unchecked, 6> kTexts{
      {"accesses by device address", "accesses through dynamically indexed descriptors",
       "accesses to texel buffers", "accesses through variable pointers",
       "accesses through descriptor buffers or heaps", "the accesses of code that couldn't be read"}};
  return kTexts[unchecked];
}

std::string DescriptorNumber::Text() const {
  return fmt::format("set {}, binding {}{}", set, binding, element == 0 ? "" : fmt::format("[{}]", element));
}

std::vector<std::string> Scope::StageNames() const { return NamesOfBits(stages, kStageBits); }
std::vector<std::string> Scope::AccessNames() const { return NamesOfBits(accesses, kAccessBits); }

void Footprint::Add(UsedBuffer buffer) {
  if (buffers.size() < kMaxListed) return buffers.push_back(std::move(buffer));
  ++omitted;
}

void Footprint::Add(ListedBarrier barrier) {
  if (!barriers.empty() && barriers.back() == barrier) return;
  if (barriers.size() < kMaxListed) return barriers.push_back(std::move(barrier));
  ++omitted;
}

void WriteFootprint(const Footprint& footprint, ByteWriter& out) {
  out.Varint(kVersion);
  out.Varint(footprint.barriers.size());
  for (const auto& [kind, source, target, buffer] : footprint.barriers) {
    out.Varint(static_cast<uint8_t>(kind));
    for (const uint64_t mask : {source.stages, source.accesses, target.stages, target.accesses})
      out.Varint(mask);
    out.Varint(buffer.has_value());
    if (buffer) WritePart(*buffer, out);
  }
  out.Varint(footprint.buffers.size());
  for (const auto& [part, descriptor, uses] : footprint.buffers) {
    WritePart(part, out);
    out.Varint(descriptor.has_value());
    if (descriptor) {
      for (const uint32_t number : {descriptor->set, descriptor->binding, descriptor->element})
        out.Varint(number);
    }
    WriteEnums(uses, out);
  }
  WriteEnums(footprint.unchecked, out);
  out.Varint(footprint.omitted);
}

Footprint ReadFootprint(ByteReader& in) {
  if (const uint64_t version = in.Varint(); version != kVersion)
    Fail("a command's footprint has version {}, and this build reads version {}", version, kVersion);
  Footprint footprint;
  footprint.barriers.resize(in.AtMost(Footprint::kMaxListed, "a command's number of barriers"));
  for (ListedBarrier& barrier : footprint.barriers) {
    barrier = {
        kBarrierKindNames.FromNumber(in.Varint()), {in.Varint(), in.Varint()}, {in.Varint(), in.Varint()}};
    if (in.Varint() != 0) barrier.buffer = ReadPart(in);
  }
  footprint.buffers.resize(in.AtMost(Footprint::kMaxListed, "a command's number of buffers"));
  for (UsedBuffer& buffer : footprint.buffers) {
    buffer.part = ReadPart(in);
    if (in.Varint() != 0) buffer.descriptor = DescriptorNumber{in.Varint32(), in.Varint32(), in.Varint32()};
    buffer.uses = ReadEnums(kBufferUseNames, in);
  }
  footprint.unchecked = ReadEnums(kUncheckedNames, in);
  footprint.omitted = in.Varint();
  return footprint;
}

}  // namespace shaderlog
