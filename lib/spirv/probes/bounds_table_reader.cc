#include "lib/spirv/probes/bounds_table_reader.h"

#include <cstddef>

#include "lib/packet/address_index.h"
#include "lib/packet/bounds_table.h"
#include "lib/packet/packet.h"

namespace shaderlog::spirv {
namespace {

constexpr uint32_t kNullPageBytes = 4096;

// A 64-bit number as two words, since devices needn't support 64-bit integers.
struct WordPair {
  Id low;
  Id high;
};

Id IsBelow(Builder& code, WordPair a, WordPair b) {
  return code.Bool(spv::OpSelect,
                   {code.Bool(spv::OpIEqual, {a.high, b.high}), code.Bool(spv::OpULessThan, {a.low, b.low}),
                    code.Bool(spv::OpULessThan, {a.high, b.high})});
}

Id OneIfBelow(Builder& code, Id a, Id b) {
  return code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {a, b}), code.Constant(1), code.Constant(0)});
}

std::vector<Id> LoadPrivateQuad(Builder& code, Id variable) {
  const Id uint = code.editor().Uint();
  return code.Components(code.Value(spv::OpLoad, code.editor().Vector(uint, 4), {variable}), uint, 4);
}

void StorePrivateQuad(Builder& code, Id variable, std::span<const Id> words) {
  const Id type = code.editor().Vector(code.editor().Uint(), 4);
  code.Statement(spv::OpStore, {variable, code.Value(spv::OpCompositeConstruct, type, {}, words)});
}

// Emits the index of the quad that an AddressNode has for an address.
Id EmitChildOf(Builder& code, std::span<const Id> node, WordPair address) {
  const WordPair base{node[0], node[1]};
  const Id low = code.Uint(spv::OpISub, {address.low, base.low});
  const Id high = code.Uint(spv::OpISub, {code.Uint(spv::OpISub, {address.high, base.high}),
                                          OneIfBelow(code, address.low, base.low)});
  const Id shift = code.Uint(spv::OpBitwiseAnd, {node[3], code.Constant(31)});
  const Id shifted_high = code.Uint(spv::OpShiftRightLogical, {high, shift});
  // This takes two steps, since a shift by 32 is undefined.
  const Id carried = code.Uint(spv::OpShiftLeftLogical, {code.Uint(spv::OpIAdd, {high, high}),
                                                         code.Uint(spv::OpISub, {code.Constant(31), shift})});
  const Id shifted_low =
      code.Uint(spv::OpBitwiseOr, {code.Uint(spv::OpShiftRightLogical, {low, shift}), carried});
  const Id saturated = code.Uint(spv::OpSelect, {code.IsZero(shifted_high), shifted_low, code.Constant(~0U)});
  const Id cell = code.Uint(spv::OpSelect, {code.HasAny(node[3], 32), shifted_high, saturated});

  const Id last = code.Uint(spv::OpShiftRightLogical, {node[3], code.Constant(AddressNode::kShiftBits)});
  const Id above = code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {cell, last}),
                                             code.Uint(spv::OpIAdd, {cell, code.Constant(1)}), last});
  const Id child = code.Uint(spv::OpSelect, {IsBelow(code, address, base), code.Constant(0), above});
  return code.Uint(spv::OpIAdd, {node[2], child});
}

Id EmitIsInLeaf(Builder& code, std::span<const Id> leaf, WordPair first, WordPair end) {
  const WordPair leaf_end{leaf[2], leaf[3]};
  return code.All(std::array{code.Not(IsBelow(code, first, {leaf[0], leaf[1]})),
                             IsBelow(code, first, leaf_end), code.Not(IsBelow(code, leaf_end, end))});
}

Id EmitIsLate(Builder& code, std::span<const Id> late, WordPair address) {
  constexpr uint32_t kBits = LateAddresses::kPageBits;
  const Id page = code.Uint(spv::OpBitwiseOr,
                            {code.Uint(spv::OpShiftRightLogical, {address.low, code.Constant(kBits)}),
                             code.Uint(spv::OpShiftLeftLogical, {address.high, code.Constant(32 - kBits)})});
  return code.All(std::array{code.Bool(spv::OpULessThanEqual, {late[0], page}),
                             code.Bool(spv::OpULessThanEqual, {page, late[1]})});
}

}  // namespace

Id BoundsTableReader::EmitDescriptorCount(Builder& code, Id variable) {
  Binding& binding = BindingOf(variable);
  if (binding.descriptors == 0) binding.descriptors = editor_.AddPrivate(editor_.Uint());
  return code.Uint(spv::OpLoad, {binding.descriptors});
}

Id BoundsTableReader::EmitUniformRange(Builder& code, Id variable, uint32_t element) {
  Id& range = BindingOf(variable).ranges[element];
  if (range == 0) range = editor_.AddPrivate(editor_.Uint());
  return code.Uint(spv::OpLoad, {range});
}

Id BoundsTableReader::EmitUniformRangeAt(Builder& code, Id variable, Id index) {
  Binding& binding = BindingOf(variable);
  if (binding.place == 0) binding.place = AddPrivateQuad();
  return LoadRange(code, LoadPrivateQuad(code, binding.place), index);
}

Id BoundsTableReader::EmitIsInBuffer(Builder& code, std::span<const Id> address, Id bytes) {
  if (!search_) search_ = GenerateSearch();
  return code.Bool(spv::OpFunctionCall, {search_->function, address[0], address[1], bytes});
}

BoundsTableReader::Binding& BoundsTableReader::BindingOf(Id variable) {
  const Module& module = editor_.module();
  return sets_[module.Decoration(variable, spv::DecorationDescriptorSet).value_or(0)]
              [module.Decoration(variable, spv::DecorationBinding).value_or(0)];
}

const MemoryViews& BoundsTableReader::Views() {
  if (views_) return *views_;
  editor_.UseDeviceAddresses();
  return views_.emplace(editor_);
}

// A branch won't do, since lavapipe may load in one that no lane takes.
std::array<Id, 2> BoundsTableReader::SlotUnless(Builder& code, Id is_valid,
                                                std::span<const Id> address) const {
  const std::vector<Id> slot = code.Components(push_block_.LoadSlotAddress(code), editor_.Uint(), 2);
  return {code.Uint(spv::OpSelect, {is_valid, address[0], slot[0]}),
          code.Uint(spv::OpSelect, {is_valid, address[1], slot[1]})};
}

std::array<Id, 4> BoundsTableReader::LoadQuad(Builder& code, std::span<const Id> address, Id index) {
  const MemoryViews& views = Views();
  const Id low =
      code.Uint(spv::OpIAdd, {address[0], code.Uint(spv::OpIMul, {index, code.Constant(sizeof(Quad))})});
  const Id high = code.Uint(spv::OpIAdd, {address[1], OneIfBelow(code, low, address[0])});
  return DeviceMemory(code, views, JoinAddress(code, std::array{low, high})).LoadQuadAt(0);
}

std::array<Id, 4> BoundsTableReader::LoadQuadOrZeros(Builder& code, Id is_valid, std::span<const Id> address,
                                                     Id index) {
  const std::array<Id, 2> source = SlotUnless(code, is_valid, address);
  std::array<Id, 4> quad =
      LoadQuad(code, source, code.Uint(spv::OpSelect, {is_valid, index, code.Constant(0)}));
  for (Id& word : quad) word = code.Uint(spv::OpSelect, {is_valid, word, code.Constant(0)});
  return quad;
}

// `place` is a quad of a set's address, then a BindingEntry's `first_range` and `ranges`.
Id BoundsTableReader::LoadRange(Builder& code, std::span<const Id> place, Id element) {
  const MemoryViews& views = Views();
  const Id is_listed = code.Bool(spv::OpULessThan, {element, place[3]});
  const DeviceMemory set(code, views, JoinAddress(code, SlotUnless(code, is_listed, place)));
  const Id word =
      code.Uint(spv::OpSelect, {is_listed, code.Uint(spv::OpIAdd, {place[2], element}), code.Constant(0)});
  return code.Uint(spv::OpSelect, {is_listed, set.LoadWord(word), code.Constant(kUnknownBound)});
}

// Most accesses are in the same buffer as the one before, and so need no search.
BoundsTableReader::Search BoundsTableReader::GenerateSearch() {
  Search search{AddPrivateQuad(), AddPrivateQuad(), AddPrivateQuad(), AddPrivateQuad()};
  FunctionBuilder code(editor_, std::vector(3, editor_.Uint()), editor_.Bool());
  const WordPair first{code.parameters()[0], code.parameters()[1]};
  const Id end_low = code.Uint(spv::OpIAdd, {first.low, code.parameters()[2]});
  const WordPair end{end_low, code.Uint(spv::OpIAdd, {first.high, OneIfBelow(code, end_low, first.low)})};
  const auto is_in_last_leaf = [&] {
    return EmitIsInLeaf(code, LoadPrivateQuad(code, search.last_leaf), first, end);
  };
  const std::vector<Id> index = LoadPrivateQuad(code, search.index);
  const Id has_index = code.Not(code.IsZero(index[2]));
  const auto descend = [&](std::span<const Id> node) {
    const Id child = code.Uint(spv::OpSelect, {has_index, EmitChildOf(code, node, first), code.Constant(0)});
    const std::array<Id, 4> quad = LoadQuad(code, index, child);
    return std::vector(quad.begin(), quad.end());
  };
  const auto find = [&] {
    std::vector<Id> quad = LoadPrivateQuad(code, search.root);
    if (may_loop_) quad = code.Repeat(kAddressLevels, quad, descend);
    for (uint32_t level = 0; !may_loop_ && level < kAddressLevels; ++level) quad = descend(quad);
    StorePrivateQuad(code, search.last_leaf, quad);
    return code.Any(
        std::array{is_in_last_leaf(), EmitIsLate(code, LoadPrivateQuad(code, search.late), first)});
  };
  const Id is_known = is_in_last_leaf();
  const Id searches = code.All(std::array{code.Not(is_known), has_index});
  search.function = code.Finish(code.Choose(searches, find, is_known, editor_.Bool()));
  return search;
}

void BoundsTableReader::ReadAtEntry() {
  if (sets_.empty() && !search_) return;
  const MemoryViews& views = Views();
  Builder code(editor_);
  const Id zero = code.Constant(0);
  const DeviceMemory slot(code, views, push_block_.LoadSlotAddress(code));
  constexpr uint32_t kAddressWord = WordAt(offsetof(Slot, bounds_address));
  const std::array table{slot.LoadWord(code.Constant(kAddressWord)),
                         slot.LoadWord(code.Constant(kAddressWord + 1))};
  const Id has_table = IsAddress(code, table);
  const std::array<Id, 4> header = LoadQuadOrZeros(code, has_table, table, zero);
  if (search_) {
    const std::array<Id, 2> index = SlotUnless(code, has_table, header);
    StorePrivateQuad(
        code, search_->index,
        std::array{index[0], index[1], code.Uint(spv::OpSelect, {has_table, code.Constant(1), zero}), zero});
    StorePrivateQuad(code, search_->late, LoadQuadOrZeros(code, has_table, header, zero));
    StorePrivateQuad(code, search_->root,
                     LoadQuadOrZeros(code, has_table, header, code.Constant(kAddressRootQuad)));
    // With no index to search, this one leaf stands for every buffer.
    const Id end = code.Uint(spv::OpSelect, {has_table, zero, code.Constant(~0U)});
    StorePrivateQuad(code, search_->last_leaf, std::array{code.Constant(kNullPageBytes), zero, end, end});
  }
  for (const auto& [number, bindings] : sets_) {
    const Id is_listed = code.Bool(spv::OpULessThan, {code.Constant(number), header[2]});
    ReadSet(code, LoadQuadOrZeros(code, is_listed, table, code.Constant(1 + number)), bindings);
  }
  editor_.RunAtEntry(code.Take());
}

// `set` is a BoundSetEntry.
void BoundsTableReader::ReadSet(Builder& code, std::span<const Id> set, const Bindings& bindings) {
  const Id is_known = code.Not(code.IsZero(set[2]));
  const Id modulus = code.Uint(spv::OpSelect, {is_known, set[2], code.Constant(1)});
  for (const auto& [number, binding] : bindings) {
    const std::array<Id, 4> entry =
        LoadQuadOrZeros(code, is_known, set, code.Uint(spv::OpUMod, {code.Constant(number), modulus}));
    const Id is_own =
        code.All(std::array{is_known, code.Bool(spv::OpIEqual, {entry[0], code.Constant(number)})});
    const std::array place{set[0], set[1], entry[2],
                           code.Uint(spv::OpSelect, {is_own, entry[3], code.Constant(0)})};
    if (binding.descriptors != 0)
      code.Statement(
          spv::OpStore,
          {binding.descriptors, code.Uint(spv::OpSelect, {is_own, entry[1], code.Constant(kUnknownBound)})});
    for (const auto& [element, range] : binding.ranges)
      code.Statement(spv::OpStore, {range, LoadRange(code, place, code.Constant(element))});
    if (binding.place != 0) StorePrivateQuad(code, binding.place, place);
  }
}

}  // namespace shaderlog::spirv
