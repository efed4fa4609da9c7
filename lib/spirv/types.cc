#include "lib/spirv/types.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace shaderlog::spirv {
namespace {

ArgumentType ScalarTypeOf(Instruction type) {
  const auto sized = [&](ScalarKind kind) {
    return ArgumentType{kind, static_cast<uint8_t>(std::min(type[1], 255U))};
  };
  switch (type.op()) {
    case spv::OpTypeBool:
      return {ScalarKind::kBool};
    case spv::OpTypeInt:
      return sized(type[2] != 0 ? ScalarKind::kSigned : ScalarKind::kUnsigned);
    case spv::OpTypeFloat:
      return sized(ScalarKind::kFloat);
    case spv::OpTypePointer:
    case spv::OpTypeUntypedPointerKHR:
      if (type[1] == spv::StorageClassPhysicalStorageBuffer) return {ScalarKind::kPointer, 64};
      [[fallthrough]];
    default:
      return {ScalarKind::kOpaque};
  }
}

// Measures the sizes of types. It gives up after a fixed number of steps, since a malformed module's types
// may refer to themselves.
class SizeCalculator {
 public:
  explicit SizeCalculator(const Module& module) : module_(module) {}

  std::optional<uint64_t> Struct(Instruction type) {
    uint64_t extent = 0;
    for (uint32_t member = 0; member + 1 < type.operand_count(); ++member) {
      const auto offset = module_.MemberDecoration(type[0], member, spv::DecorationOffset);
      const auto size = Member(module_.Definition(type[member + 1]), type[0], member);
      if (!offset || !size) return std::nullopt;
      extent = std::max(extent, *offset + *size);
    }
    return extent;
  }

 private:
  // A matrix takes its layout from the struct member that holds it, even through arrays.
  std::optional<uint64_t> Member(Instruction type, Id parent, uint32_t member) {
    if (budget_ == 0) return std::nullopt;
    --budget_;
    if (type.op() == spv::OpTypeStruct) {
      // No member may start in a struct's closing padding.
      const std::optional<uint64_t> extent = Struct(type);
      if (!extent) return std::nullopt;
      const uint32_t step = AlignmentOf(module_, type[0]).strictest;
      return (*extent + step - 1) / step * step;
    }
    if (type.op() == spv::OpTypeArray) {
      const auto length = module_.Constant(type[2]);
      const auto stride = module_.Decoration(type[0], spv::DecorationArrayStride);
      if (!length || !stride) return std::nullopt;
      return uint64_t{*length} * *stride;
    }
    if (type.op() == spv::OpTypeMatrix) {
      const auto stride = module_.MemberDecoration(parent, member, spv::DecorationMatrixStride);
      if (!stride) return std::nullopt;
      const bool row_major = module_.MemberDecoration(parent, member, spv::DecorationRowMajor).has_value();
      return uint64_t{*stride} * (row_major ? module_.Definition(type[1])[2] : type[2]);
    }
    const ArgumentType simple = ArgumentTypeOf(module_, type);
    if (simple.kind == ScalarKind::kOpaque) return std::nullopt;
    return simple.bits / 8 * simple.components;
  }

  const Module& module_;
  int budget_ = 1000;
};

}  // namespace

ArgumentType ArgumentTypeOf(const Module& module, Instruction type) {
  const bool is_vector = type.op() == spv::OpTypeVector;
  ArgumentType argument = ScalarTypeOf(is_vector ? module.Definition(type[1]) : type);
  if (is_vector) argument.components = static_cast<uint8_t>(std::min(type[2], 255U));
  return argument.IsValid() ? argument : ArgumentType{ScalarKind::kOpaque};
}

Alignment AlignmentOf(const Module& module, Id type) {
  Alignment alignment;
  std::unordered_set<Id> seen;  // A malformed module's types may refer to themselves.
  for (std::vector<Id> pending{type}; !pending.empty();) {
    const Instruction next = module.Definition(pending.back());
    const bool is_new = seen.insert(pending.back()).second;
    pending.pop_back();
    if (!is_new) continue;
    if (next.op() == spv::OpTypeStruct) {
      pending.insert(pending.end(), next.From(1).begin(), next.From(1).end());
    } else if (next.op() == spv::OpTypeArray) {
      pending.push_back(next[1]);
    } else {
      const bool is_matrix = next.op() == spv::OpTypeMatrix;  // Aligned as its columns, or as its rows.
      const ArgumentType simple = ArgumentTypeOf(module, is_matrix ? module.Definition(next[1]) : next);
      const uint32_t bytes = simple.bits / 8;
      const uint32_t components =
          std::max<uint32_t>(simple.components, is_matrix ? std::min(next[2], 4U) : 1);
      alignment = {std::min(alignment.narrowest_scalar, bytes), std::max(alignment.widest_scalar, bytes),
                   std::max(alignment.strictest, bytes * std::bit_ceil(components))};
    }
  }
  return alignment;
}

std::optional<uint64_t> ExtentOfStruct(const Module& module, Id type) {
  return SizeCalculator(module).Struct(module.Definition(type));
}

Instruction PointeeOf(const Module& module, Id pointer) {
  const Instruction definition = module.Definition(pointer);
  if (definition.op() == spv::OpUntypedVariableKHR && definition.operand_count() > 3)
    return module.Definition(definition[3]);
  const Instruction type = module.TypeOf(pointer);
  if (type.op() != spv::OpTypePointer) Fail("an untyped pointer");
  return module.Definition(type[2]);
}

}  // namespace shaderlog::spirv
