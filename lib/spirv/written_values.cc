#include "lib/spirv/written_values.h"

#include <algorithm>
#include <map>

#include "lib/spirv/outputs.h"
#include "lib/spirv/pointers.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

using ScalarParts = std::vector<StridedScalars>;

uint32_t SaturatedCount(uint64_t count) {
  return static_cast<uint32_t>(std::min<uint64_t>(count, StridedScalars::kUnbounded));
}

// Returns the distance from the first scalar's start to the last one's end, along the first `axes` axes.
uint64_t ExtentAlong(const StridedScalars& part, size_t axes) {
  uint64_t extent = part.type.bits / 8;
  for (const auto& [count, stride] : std::span(part.axes).first(axes)) extent += uint64_t{count - 1} * stride;
  return extent;
}

// Lays out a buffer's type from its scalars up. It throws if the type has no explicit layout, or needs more
// parts or axes than are allowed.
class ScalarMapper {
 public:
  explicit ScalarMapper(const Module& module) : module_(module) {}

  ScalarParts Block(Instruction type) { return Map(type, {}, /*is_last=*/true); }

 private:
  // A matrix takes its layout from the struct member that holds it, even through arrays.
  struct Holder {
    Id parent = 0;
    uint32_t member = 0;
  };

  ScalarParts Map(Instruction type, Holder holder, bool is_last) {
    if (--budget_ < 0) Fail("too many types");  // A malformed module's may refer to themselves.
    switch (type.op()) {
      case spv::OpTypeStruct:
        return Struct(type, is_last);
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray:
        return Repeated(
            Map(module_.Definition(type[1]), holder, false),
            {Length(type, is_last), Known(module_.Decoration(type[0], spv::DecorationArrayStride))});
      case spv::OpTypeMatrix:
        return Matrix(type, holder);
      case spv::OpTypeVector:
        return Adjacent(module_.Definition(type[1]), type[2]);
      default:
        return Adjacent(type, 1);
    }
  }

  ScalarParts Struct(Instruction type, bool is_last) {
    ScalarParts parts;
    for (uint32_t member = 0; member + 1 < type.operand_count(); ++member) {
      const uint32_t offset = Known(module_.MemberDecoration(type[0], member, spv::DecorationOffset));
      for (StridedScalars& part : Map(module_.Definition(type[member + 1]), {type[0], member},
                                      is_last && member + 2 == type.operand_count())) {
        part.offset += offset;
        Append(parts, std::move(part));
      }
    }
    return parts;
  }

  ScalarParts Matrix(Instruction type, Holder holder) const {
    const Instruction column = module_.Definition(type[1]);
    const auto decoration = [&](spv::Decoration kind) {
      return module_.MemberDecoration(holder.parent, holder.member, kind);
    };
    const bool by_row = decoration(spv::DecorationRowMajor).has_value();
    return Repeated(Adjacent(module_.Definition(column[1]), by_row ? type[2] : column[2]),
                    {by_row ? column[2] : type[2], Known(decoration(spv::DecorationMatrixStride))});
  }

  ScalarParts Adjacent(Instruction scalar, uint32_t count) const {
    ArgumentType type = ArgumentTypeOf(module_, scalar);
    if (type.kind == ScalarKind::kPointer) return {};
    if (type.kind > ScalarKind::kFloat || type.components != 1 || count == 0) Fail("no scalar");
    const bool has_own_encoding =
        type.kind == ScalarKind::kFloat && (scalar.operand_count() > 2 || type.bits == 8);
    if (has_own_encoding) type.kind = ScalarKind::kUnsigned;
    return {{type, 0, {{count, type.bits / 8U}}}};
  }

  // An array that ends the buffer, and whose length may be specialized, is taken to fill the range.
  uint32_t Length(Instruction array, bool is_last) const {
    if (array.op() == spv::OpTypeArray) {
      if (const std::optional<uint32_t> length = module_.Constant(array[2])) return *length;
      const Instruction length = module_.Definition(array[2]);
      if (!is_last && length.op() == spv::OpSpecConstant) return length[2];
    }
    if (!is_last) Fail("an array of unknown length");
    return StridedScalars::kUnbounded;
  }

  static uint32_t Known(std::optional<uint32_t> decoration) {
    if (!decoration) Fail("no explicit layout");
    return *decoration;
  }

  static ScalarParts Repeated(ScalarParts parts, StridedScalars::Axis axis) {
    if (axis.count == 1) return parts;
    for (StridedScalars& part : parts) {
      if (axis.count == 0 || axis.stride < ExtentAlong(part, part.axes.size())) Fail("elements overlap");
      StridedScalars::Axis& outer = part.axes.back();
      if (outer.count == 1) {
        outer = axis;
      } else if (uint64_t{outer.count} * outer.stride == axis.stride) {
        outer.count = SaturatedCount(uint64_t{outer.count} * axis.count);
      } else {
        part.axes.push_back(axis);
      }
      if (part.axes.size() > StridedScalars::kMaxAxes) Fail("too many axes");
    }
    return parts;
  }

  // Joins the part to the last one if it carries that on without a gap.
  static void Append(ScalarParts& parts, StridedScalars part) {
    const auto is_dense = [&](const StridedScalars& some) {
      return some.type == part.type && some.axes.size() == 1 && some.axes[0].stride == some.type.bits / 8U;
    };
    if (!parts.empty() && is_dense(part) && is_dense(parts.back()) &&
        parts.back().offset + ExtentAlong(parts.back(), 1) == part.offset) {
      uint32_t& count = parts.back().axes[0].count;
      count = SaturatedCount(uint64_t{count} + part.axes[0].count);
    } else {
      parts.push_back(std::move(part));
    }
    if (parts.size() > TypedBuffer::kMaxParts) Fail("too many parts");
  }

  const Module& module_;
  int budget_ = 4096;
};

void AddDeclaration(const Module& module, Id variable, TypedBuffer& buffer) try {
  Instruction type = PointeeOf(module, variable);
  if (type.op() == spv::OpTypeArray || type.op() == spv::OpTypeRuntimeArray) {
    const auto length = type.op() == spv::OpTypeArray ? module.Constant(type[2]) : std::nullopt;
    buffer.descriptors = std::max(buffer.descriptors, length.value_or(StridedScalars::kUnbounded));
    type = module.Definition(type[1]);
  }
  ScalarParts added = ScalarMapper(module).Block(type);
  std::erase_if(added, [&](const StridedScalars& part) {
    return std::ranges::count(buffer.parts, part.type, &StridedScalars::type) != 0;
  });
  buffer.parts.insert(buffer.parts.end(), added.begin(), added.end());
} catch (const Error&) {
  buffer.is_typed = false;
}

}  // namespace

uint32_t StridedScalars::CountWithin(uint32_t size) const {
  const uint64_t first_end = offset + ExtentAlong(*this, axes.size() - 1);
  if (first_end > size) return 0;
  uint64_t scalars = std::min<uint64_t>(axes.back().count, (size - first_end) / axes.back().stride + 1);
  for (const Axis& inner : std::span(axes).first(axes.size() - 1)) scalars *= inner.count;
  return static_cast<uint32_t>(scalars);
}

WrittenValues WrittenValuesOf(const Module& module, EntryPoint entry) {
  std::map<std::pair<uint32_t, uint32_t>, TypedBuffer> buffers;
  for (const WrittenBuffer& declared : OutputsOf(module, entry).buffers) {
    const TypedBuffer fresh{declared.set, declared.binding};
    AddDeclaration(module, declared.variable,
                   buffers.try_emplace({fresh.set, fresh.binding}, fresh).first->second);
  }
  WrittenValues written;
  for (auto& [number, buffer] : buffers) {
    if (!buffer.is_typed) buffer.parts = {{ArgumentType(), 0, {{StridedScalars::kUnbounded, 4}}}};
    written.buffers.push_back(std::move(buffer));
  }
  for (const std::span body : ReachableFunctions(module, entry)) {
    for (const Instruction instruction : body) {
      written.writes_texels |= instruction.op() == spv::OpImageWrite;
      for (const Access& access : AccessesOf(module, instruction)) {
        if (!access.IsWrite()) continue;
        const uint32_t storage = module.TypeOf(access.pointer)[1];
        written.writes_texels |= storage == spv::StorageClassImage;
        written.writes_by_address |= storage == spv::StorageClassPhysicalStorageBuffer;
      }
    }
  }
  return written;
}

}  // namespace shaderlog::spirv
