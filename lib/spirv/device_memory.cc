#include "lib/spirv/device_memory.h"

namespace shaderlog::spirv {
namespace {

constexpr spv::StorageClass kByAddress = spv::StorageClassPhysicalStorageBuffer;

// Declares a pointer to `struct { uvecN elements[]; }`.
Id DeclareView(Editor& editor, uint32_t components) {
  const Id element = editor.Vector(editor.Uint(), components);
  const Id array = editor.NewId();
  const Id block = editor.NewId();
  Emit(editor.additions(Part::kGlobals), spv::OpTypeRuntimeArray, {array, element});
  Emit(editor.additions(Part::kGlobals), spv::OpTypeStruct, {block, array});
  editor.Decorate(array, spv::DecorationArrayStride, {components * 4});
  editor.Decorate(block, spv::DecorationBlock);
  Emit(editor.additions(Part::kAnnotations), spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  return editor.Pointer(kByAddress, block);
}

Id QuadType(Editor& editor) { return editor.Vector(editor.Uint(), 4); }

}  // namespace

MemoryViews::MemoryViews(Editor& editor) : words(DeclareView(editor, 1)), quads(DeclareView(editor, 4)) {}

DeviceMemory::DeviceMemory(Builder& code, const MemoryViews& views, Id address)
    : code_(code),
      words_(code.Value(spv::OpBitcast, views.words, {address})),
      quads_(code.Value(spv::OpBitcast, views.quads, {address})) {}

Id DeviceMemory::WordPointer(Id index) const { return Element(words_, code_.editor().Uint(), index); }

Id DeviceMemory::LoadWord(Id index) const {
  return code_.Uint(spv::OpLoad, {WordPointer(index), spv::MemoryAccessAlignedMask, 4});
}

void DeviceMemory::StoreWord(Id index, Id value) const {
  code_.Statement(spv::OpStore, {WordPointer(index), value, spv::MemoryAccessAlignedMask, 4});
}

std::array<Id, 4> DeviceMemory::LoadQuadAt(size_t byte_offset) const {
  const Id type = QuadType(code_.editor());
  const Id pointer = Element(quads_, type, code_.Constant(WordAt(byte_offset) / 4));
  const Id quad = code_.Value(spv::OpLoad, type, {pointer, spv::MemoryAccessAlignedMask, 16});
  const std::vector<Id> words = code_.Components(quad, code_.editor().Uint(), 4);
  return {words[0], words[1], words[2], words[3]};
}

void DeviceMemory::StoreQuad(Id index, std::span<const Id> values) const {
  const Id type = QuadType(code_.editor());
  const Id quad = code_.Value(spv::OpCompositeConstruct, type, {}, values);
  code_.Statement(spv::OpStore, {Element(quads_, type, index), quad, spv::MemoryAccessAlignedMask, 16});
}

Id DeviceMemory::Element(Id view, Id type, Id index) const {
  const Id pointer_type = code_.editor().Pointer(kByAddress, type);
  return code_.Value(spv::OpAccessChain, pointer_type, {view, code_.Constant(0), index});
}

Id IsAddress(Builder& code, std::span<const Id> halves) {
  return code.Bool(spv::OpINotEqual, {code.Uint(spv::OpBitwiseOr, {halves[0], halves[1]}), code.Constant(0)});
}

Id JoinAddress(Builder& code, std::span<const Id> halves) {
  const Id uvec2 = code.editor().Vector(code.editor().Uint(), 2);
  return code.Value(spv::OpCompositeConstruct, uvec2, {halves[0], halves[1]});
}

}  // namespace shaderlog::spirv
