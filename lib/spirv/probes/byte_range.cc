#include "lib/spirv/probes/byte_range.h"

#include <algorithm>
#include <limits>

#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

constexpr uint32_t kSaturated = std::numeric_limits<uint32_t>::max();
constexpr size_t kMaxLayoutDepth = 256;  // A malformed module's types may refer to themselves.

// Returns the size of a scalar, a vector or a device address, and 0 for any other type.
uint32_t PackedBytes(const Module& module, Instruction type) {
  const ArgumentType simple = ArgumentTypeOf(module, type);
  if (simple.kind != ScalarKind::kOpaque) return simple.bits / 8U * simple.components;
  if (type.op() == spv::OpTypeFloat) return type[1] / 8;  // An encoding that can't be logged.
  if (type.op() != spv::OpTypeVector) return 0;
  const Instruction component = module.Definition(type[1]);
  return component.op() == spv::OpTypeFloat ? component[1] / 8 * type[2] : 0;
}

// A number of bytes: a constant, plus some integers of the shader's, each times a stride.
class ByteSum {
 public:
  void Add(uint64_t bytes) { constant_ = std::min<uint64_t>(constant_ + bytes, kSaturated); }
  // Adds `(integer - less) * stride`.
  void AddTimes(const Module& module, Id integer, uint32_t stride, uint32_t less = 0) {
    if (const std::optional<uint32_t> fixed = module.Constant(integer))
      return Add(uint64_t{*fixed - less} * stride);
    terms_.push_back({integer, stride, less});
  }

  Id Emit(Builder& code) const {
    std::optional<Id> sum;
    if (constant_ != 0 || terms_.empty()) sum = code.Constant(static_cast<uint32_t>(constant_));
    for (const auto& [integer, stride, less] : terms_) {
      Id count = EmitIndex(code, integer);
      if (less != 0) count = code.Uint(spv::OpISub, {count, code.Constant(less)});
      const Id fits =
          code.Bool(spv::OpULessThanEqual, {count, code.Constant(kSaturated / std::max(stride, 1U))});
      const Id product = code.Uint(
          spv::OpSelect,
          {fits, code.Uint(spv::OpIMul, {count, code.Constant(stride)}), code.Constant(kSaturated)});
      sum = sum ? EmitSaturatingAdd(code, *sum, product) : product;
    }
    return sum.value_or(0);
  }

 private:
  struct Term {
    Id integer;
    uint32_t stride;
    uint32_t less;
  };

  uint64_t constant_ = 0;
  std::vector<Term> terms_;
};

// Walks down through explicitly laid out types. Its methods return false where the layout isn't given.
class LayoutWalker {
 public:
  explicit LayoutWalker(const Module& module) : module_(module) {}

  // Follows a link, and adds how far that moves the pointer.
  bool Follow(const PointerPath::Link& link, ByteSum& offset) {
    if (link.container.op() == spv::OpTypeStruct)
      return EnterMember(link.container, module_.Constant(link.index).value_or(0), offset);
    const uint32_t stride = Enter(link.container);
    offset.AddTimes(module_, link.index, stride);
    return stride != 0;
  }

  // Adds the distance from the start of a `type` to the end of its last scalar.
  bool Measure(Instruction type, ByteSum& size) {
    for (size_t depth = 0; depth < kMaxLayoutDepth; ++depth) {
      if (type.op() == spv::OpTypeStruct) {
        const uint32_t last = LastMemberOf(type);
        if (!EnterMember(type, last, size)) return false;
        type = module_.Definition(type[last + 1]);
      } else if (type.op() == spv::OpTypeArray || type.op() == spv::OpTypeMatrix ||
                 type.op() == spv::OpTypeVector) {
        const uint32_t stride = Enter(type);
        if (stride == 0) return false;
        if (type.op() == spv::OpTypeArray) size.AddTimes(module_, type[2], stride, 1);
        if (type.op() != spv::OpTypeArray) size.Add(uint64_t{type[2] - 1} * stride);
        type = module_.Definition(type[1]);
      } else {
        size.Add(PackedBytes(module_, type));
        return PackedBytes(module_, type) != 0;
      }
    }
    return false;
  }

 private:
  uint32_t LastMemberOf(Instruction type) const {
    const auto offset_of = [&](uint32_t member) {
      return module_.MemberDecoration(type[0], member, spv::DecorationOffset);
    };
    uint32_t last = 0;
    for (uint32_t member = 1; member + 1 < type.operand_count(); ++member) {
      if (offset_of(member) > offset_of(last)) last = member;
    }
    return last;
  }

  // A matrix takes its layout from the struct member that holds it, even through arrays.
  bool EnterMember(Instruction type, uint32_t member, ByteSum& sum) {
    const std::optional<uint32_t> offset = module_.MemberDecoration(type[0], member, spv::DecorationOffset);
    sum.Add(offset.value_or(0));
    matrix_stride_ = module_.MemberDecoration(type[0], member, spv::DecorationMatrixStride).value_or(0);
    is_row_major_ = module_.MemberDecoration(type[0], member, spv::DecorationRowMajor).has_value();
    is_in_matrix_ = false;
    return offset.has_value();
  }

  // Returns the distance between the elements of an array, a matrix or a vector, or 0.
  uint32_t Enter(Instruction type) {
    switch (type.op()) {
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray:
        return module_.Decoration(type[0], spv::DecorationArrayStride).value_or(0);
      case spv::OpTypeMatrix:
        is_in_matrix_ = true;
        return is_row_major_ ? ComponentBytes(module_.Definition(type[1])) : matrix_stride_;
      case spv::OpTypeVector:
        return is_in_matrix_ && is_row_major_ ? matrix_stride_ : ComponentBytes(type);
      default:
        return 0;
    }
  }

  uint32_t ComponentBytes(Instruction vector) const {
    return PackedBytes(module_, module_.Definition(vector[1]));
  }

  const Module& module_;
  uint32_t matrix_stride_ = 0;
  bool is_row_major_ = false;
  bool is_in_matrix_ = false;
};

// Returns the type that an exact access reads or writes, if that can be told.
std::optional<Instruction> AccessedType(const Module& module, Instruction instruction, Id pointer) {
  if (const Instruction type = module.TypeOf(pointer); type.op() == spv::OpTypePointer)
    return module.Definition(type[2]);
  if (instruction.op() == spv::OpStore) return module.TypeOf(instruction[1]);
  if (instruction.op() == spv::OpAtomicStore) return module.TypeOf(instruction[3]);
  if (instruction.op() == spv::OpCopyMemory) return std::nullopt;
  return module.Definition(instruction[0]);
}

// `walker` has followed the access's pointer.
std::optional<Id> EmitBytesAfter(Builder& code, LayoutWalker& walker, Instruction instruction,
                                 const Access& access) {
  const Module& module = code.editor().module();
  if (access.IsExact()) {
    const std::optional<Instruction> type = AccessedType(module, instruction, access.pointer);
    ByteSum size;
    if (!type || !walker.Measure(*type, size)) return std::nullopt;
    return size.Emit(code);
  }
  if (instruction.op() == spv::OpCopyMemorySized) return EmitIndex(code, instruction[2]);
  const std::optional<CooperativeRows> matrix = EmitCooperativeRows(code, instruction);
  return matrix ? std::optional(EmitSpan(code, *matrix)) : std::nullopt;
}

struct CooperativeOperands {
  Id pointer;
  Id type;
  Id layout;  // An integer that is 1 for columns. With the NV instructions, a boolean.
  Id stride;
};

std::optional<CooperativeOperands> CooperativeOperandsOf(const Module& module, Instruction access) {
  const auto stored_type = [&] { return module.Definition(access[1])[0]; };
  switch (access.op()) {
    case spv::OpCooperativeMatrixLoadKHR:
      if (access.operand_count() < 5) return std::nullopt;
      return CooperativeOperands{access[2], access[0], access[3], access[4]};
    case spv::OpCooperativeMatrixStoreKHR:
      if (access.operand_count() < 4) return std::nullopt;
      return CooperativeOperands{access[0], stored_type(), access[2], access[3]};
    case spv::OpCooperativeMatrixLoadNV:
      return CooperativeOperands{access[2], access[0], access[4], access[3]};
    case spv::OpCooperativeMatrixStoreNV:
      return CooperativeOperands{access[0], stored_type(), access[3], access[2]};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<BufferRange> EmitBufferRange(Builder& code, Instruction instruction, const Access& access) {
  const Module& module = code.editor().module();
  if (!access.IsRead() && !access.IsWrite()) return std::nullopt;
  const PointerPath path(module, access.pointer);
  if (path.storage != spv::StorageClassStorageBuffer && path.storage != spv::StorageClassUniform)
    return std::nullopt;
  const std::optional<uint32_t> set = module.Decoration(path.root, spv::DecorationDescriptorSet);
  const std::optional<uint32_t> binding = module.Decoration(path.root, spv::DecorationBinding);
  if (!set || !binding) return std::nullopt;

  std::span<const PointerPath::Link> links = path.links;
  std::optional<Id> element;
  if (!links.empty() && IsArrayOfBlocks(module, links[0].container)) {
    element = links[0].index;
    links = links.subspan(1);
  }
  LayoutWalker walker(module);
  ByteSum offset;
  for (const PointerPath::Link& link : links) {
    if (!walker.Follow(link, offset)) return std::nullopt;
  }
  const std::optional<Id> bytes = EmitBytesAfter(code, walker, instruction, access);
  if (!bytes) return std::nullopt;
  return BufferRange{path.root,         *set,
                     *binding,          element ? EmitIndex(code, *element) : code.Constant(0),
                     offset.Emit(code), *bytes};
}

bool FillsElement(const Module& module, const PointerPath& path) {
  if (path.links.empty()) return false;
  const Instruction array = path.links.back().container;
  return array.op() == spv::OpTypeRuntimeArray && module.Decoration(array[0], spv::DecorationArrayStride) ==
                                                      PackedBytes(module, module.Definition(array[1]));
}

std::optional<Id> EmitEndInElement(Builder& code, Instruction instruction, const Access& access, Id element) {
  const Module& module = code.editor().module();
  LayoutWalker walker(module);
  ByteSum offset;
  uint32_t stride = 0;
  for (const PointerPath::Link& link : PointerPath(module, access.pointer).links) {
    if (IsArrayOfBlocks(module, link.container)) continue;
    if (link.container.op() == spv::OpTypeRuntimeArray) {
      stride = module.Decoration(link.container[0], spv::DecorationArrayStride).value_or(0);
    } else if (!walker.Follow(link, offset)) {
      return std::nullopt;
    }
  }
  const std::optional<Id> bytes = EmitBytesAfter(code, walker, instruction, access);
  if (!bytes) return std::nullopt;
  const Id end = EmitSaturatingAdd(code, offset.Emit(code), *bytes);
  return EmitSaturatingAdd(code, end, code.Uint(spv::OpIMul, {element, code.Constant(stride)}));
}

std::optional<Id> EmitAccessBytes(Builder& code, Instruction instruction, const Access& access) {
  const Module& module = code.editor().module();
  if (!access.IsRead() && !access.IsWrite()) return std::nullopt;
  LayoutWalker walker(module);
  ByteSum unused;
  for (const PointerPath::Link& link : PointerPath(module, access.pointer).links) walker.Follow(link, unused);
  return EmitBytesAfter(code, walker, instruction, access);
}

std::optional<CooperativeRows> EmitCooperativeRows(Builder& code, Instruction instruction) {
  const Module& module = code.editor().module();
  const std::optional<CooperativeOperands> operands = CooperativeOperandsOf(module, instruction);
  if (!operands || module.Constant(operands->layout).value_or(0) > 1) return std::nullopt;
  const Instruction matrix = module.Definition(operands->type);
  const Instruction pointer = module.TypeOf(operands->pointer);
  const uint32_t component_bytes = PackedBytes(module, module.Definition(matrix[1]));
  const uint32_t element_bytes = pointer.op() == spv::OpTypePointer
                                     ? PackedBytes(module, module.Definition(pointer[2]))
                                     : component_bytes;
  if (component_bytes == 0 || element_bytes == 0) return std::nullopt;

  const Id by_columns = module.TypeOf(operands->layout).op() == spv::OpTypeBool
                            ? operands->layout
                            : code.Not(code.IsZero(EmitIndex(code, operands->layout)));
  const Id rows = EmitIndex(code, matrix[3]);
  const Id columns = EmitIndex(code, matrix[4]);
  const Id run_length = code.Uint(spv::OpSelect, {by_columns, rows, columns});
  const Id stride = EmitIndex(code, operands->stride);
  return CooperativeRows{code.Uint(spv::OpSelect, {by_columns, columns, rows}),
                         code.Uint(spv::OpIMul, {run_length, code.Constant(component_bytes)}),
                         EmitSaturatingMultiply(code, stride, code.Constant(element_bytes)), element_bytes};
}

Id EmitSpan(Builder& code, const CooperativeRows& matrix) {
  const Id last_row = code.Uint(spv::OpISub, {matrix.rows, code.Constant(1)});
  return EmitSaturatingAdd(code, EmitSaturatingMultiply(code, last_row, matrix.stride_bytes),
                           matrix.row_bytes);
}

Id EmitSaturatingAdd(Builder& code, Id a, Id b) {
  const Id sum = code.Uint(spv::OpIAdd, {a, b});
  return code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {sum, a}), code.Constant(kSaturated), sum});
}

Id EmitSaturatingMultiply(Builder& code, Id a, Id b) {
  Editor& editor = code.editor();
  const Id halves = editor.Type(spv::OpTypeStruct, {editor.Uint(), editor.Uint()});
  const Id product = code.Value(spv::OpUMulExtended, halves, {a, b});
  const Id fits = code.IsZero(code.Uint(spv::OpCompositeExtract, {product, 1}));
  return code.Uint(spv::OpSelect,
                   {fits, code.Uint(spv::OpCompositeExtract, {product, 0}), code.Constant(kSaturated)});
}

}  // namespace shaderlog::spirv
