#include "lib/spirv/uninit/sizes.h"

#include <algorithm>

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"
#include "lib/spirv/types.h"
#include "lib/spirv/uninit/components.h"

namespace shaderlog::spirv::uninit {

Id Sizes::Specialize(spv::Op op, Id type, std::initializer_list<Id> operands) {
  const Id result = editor_.NewId();
  Emit(editor_.additions(Part::kGlobals), spv::OpSpecConstantOp, {type, result, op}, operands);
  return result;
}

Size Sizes::Combine(spv::Op op, Size a, Size b, uint64_t if_fixed) {
  constexpr uint64_t kMaxSize = 1U << 30;
  if (a.specialized == 0 && b.specialized == 0) return {static_cast<uint32_t>(std::min(if_fixed, kMaxSize))};
  const Id uint = editor_.Uint();
  return {.specialized = Specialize(op, uint, {IdOf(a), IdOf(b)})};
}

Size Sizes::Sum(Size a, Size b) { return Combine(spv::OpIAdd, a, b, uint64_t{a.fixed} + b.fixed); }

Size Sizes::Product(Size a, Size b) { return Combine(spv::OpIMul, a, b, uint64_t{a.fixed} * b.fixed); }

Size Sizes::QuotientUp(Size a, uint32_t b) {
  const Size padded = Sum(a, {b - 1});
  return Combine(spv::OpUDiv, padded, {b}, padded.fixed / b);
}

Size Sizes::LengthOf(Instruction type) {
  const Module& module = editor_.module();
  if (const std::optional<uint32_t> fixed = FixedLength(module, type)) return {*fixed};
  if (type.op() != spv::OpTypeArray || module.TypeOf(type[2])[1] != 32)
    Fail("an array whose length is no 32-bit constant");
  return Sum({.specialized = type[2]}, {});  // The sum is unsigned.
}

Size Sizes::ScalarsIn(Id type) {
  if (const auto known = scalars_.find(type); known != scalars_.end()) return known->second;
  const Instruction definition = editor_.module().Definition(type);
  Size size{1};
  if (definition.op() == spv::OpTypeStruct) {
    size = {};
    for (const Id member : definition.From(1)) size = Sum(size, ScalarsIn(member));
  } else if (Components::IsComposite(definition)) {
    const Size length = LengthOf(definition);
    size = Product(length, ScalarsIn(definition[1]));
  }
  return scalars_[type] = size;
}

Size Sizes::BytesIn(Id type) {
  if (const auto known = bytes_.find(type); known != bytes_.end()) return known->second;
  const Module& module = editor_.module();
  const auto alignment_of = [&](Id part) { return std::max(AlignmentOf(module, part).strictest, 1U); };
  const Instruction definition = module.Definition(type);
  Size size;
  if (definition.op() == spv::OpTypeStruct) {
    for (const Id member : definition.From(1)) {
      const Size offset = RoundUp(size, alignment_of(member));
      size = Sum(offset, BytesIn(member));
    }
    size = RoundUp(size, alignment_of(type));
  } else if (Components::IsComposite(definition) && definition.op() != spv::OpTypeVector) {
    const Size length = LengthOf(definition);
    size = Product(length, BytesIn(definition[1]));
  } else {
    size = {alignment_of(type)};
  }
  return bytes_[type] = size;
}

}  // namespace shaderlog::spirv::uninit
