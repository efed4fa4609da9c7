#include "lib/spirv/numbers/taint.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv::numbers {
namespace {

// A computed index costs a select for each word that it may choose.
constexpr size_t kMaxIndexedTaintWords = 16;
constexpr size_t kMaxStructTaintWords = 64;
constexpr int kMaxTaintDepth = 32;  // A malformed module's types may refer to themselves.

}  // namespace

Id TaintBuilder::Joined(Id a, Id b) {
  if (join_ == Join::kUnion) return Uint(spv::OpBitwiseOr, {a, b});
  return Uint(spv::OpExtInst, {editor().Import("GLSL.std.450"), GLSLstd450UMax, a, b});
}

bool IsClean(const Taint& taint) {
  return std::ranges::all_of(taint, [](Id word) { return word == kClean; });
}

Id WordOfTaint(Builder& code, Id word) { return word == kClean ? code.Constant(0) : word; }

Id EmitJoined(TaintBuilder& code, std::span<const Id> taint) {
  Id all = kClean;
  for (auto word = taint.begin(); word != taint.end(); ++word) {
    if (*word == kClean || std::find(taint.begin(), word, *word) != word) continue;
    all = all == kClean ? *word : code.Joined(all, *word);
  }
  return all;
}

Taint EmitResized(TaintBuilder& code, const Taint& taint, size_t size) {
  return taint.size() == size ? taint : Taint(size, EmitJoined(code, taint));
}

Taint EmitUnion(TaintBuilder& code, std::span<const Taint> taints, size_t size) {
  Taint all(size, kClean);
  for (const Taint& taint : taints) {
    const Taint more = EmitResized(code, taint, size);
    for (size_t i = 0; i < size; ++i) all[i] = EmitJoined(code, std::array{all[i], more[i]});
  }
  return all;
}

Taint EmitChoice(TaintBuilder& code, std::span<const Id> conditions, const Taint& if_true,
                 const Taint& if_false) {
  Taint chosen = EmitResized(code, if_false, if_true.size());
  if (conditions.size() != 1 && conditions.size() != chosen.size()) Fail("operands of different lengths");
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] == if_true[i]) continue;
    chosen[i] = code.Uint(spv::OpSelect, {conditions[i % conditions.size()], WordOfTaint(code, if_true[i]),
                                          WordOfTaint(code, chosen[i])});
  }
  return chosen;
}

Taint EmitCleanWhere(TaintBuilder& code, std::span<const Id> conditions, const Taint& taint) {
  return EmitChoice(code, conditions, Taint(taint.size(), kClean), taint);
}

uint32_t TaintLayout::SeparateParts(const Part& whole) {
  const Shape shape = ShapeOf(whole.type);
  return whole.size == shape.size ? shape.separate_parts : 0;
}

TaintLayout::Part TaintLayout::PartOf(const Part& whole, uint32_t index) {
  const bool is_struct = whole.type.op() == spv::OpTypeStruct;
  const auto type_at = [&](size_t at) { return module_.Definition(whole.type[is_struct ? at + 1 : 1]); };
  const uint32_t parts = SeparateParts(whole);
  if (parts == 0) return {type_at(index), whole.offset, whole.size, true};
  index = std::min(index, parts - 1);
  Part part{type_at(index), whole.offset, ShapeOf(type_at(index)).size, whole.is_shared};
  for (uint32_t before = 0; before < index; ++before) part.offset += ShapeOf(type_at(before)).size;
  return part;
}

TaintLayout::Shape TaintLayout::ShapeOf(Instruction type, int depth) {
  if (const auto known = shapes_.find(type[0]); known != shapes_.end()) return known->second;
  if (depth == kMaxTaintDepth) Fail("a type that is nested too deeply");
  const Shape shape = Measure(type, depth);
  shapes_.emplace(type[0], shape);
  return shape;
}

TaintLayout::Shape TaintLayout::Measure(Instruction type, int depth) {
  const auto size_of = [&](Id part) { return ShapeOf(module_.Definition(part), depth + 1).size; };
  switch (type.op()) {
    case spv::OpTypeStruct: {
      size_t size = 0;
      for (const Id member : type.From(1)) size += size_of(member);
      const auto members = static_cast<uint32_t>(type.From(1).size());
      return size != 0 && size <= kMaxStructTaintWords ? Shape{size, members} : Shape();
    }
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
    case spv::OpTypeArray: {
      const size_t element = size_of(type[1]);
      const uint32_t length = FixedLength(module_, type).value_or(0);
      return length != 0 && length * element <= kMaxIndexedTaintWords ? Shape{length * element, length}
                                                                      : Shape{element};
    }
    default:
      return {};
  }
}

}  // namespace shaderlog::spirv::numbers
