#include "lib/spirv/probes/access_events.h"

#include <algorithm>

#include "lib/base/error.h"
#include "lib/spirv/log_access.h"
#include "lib/spirv/probes/byte_range.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

constexpr uint32_t kMaxScalars = 1 << 16;  // More than any device's workgroup memory holds.

// Returns how many scalars make up a type, or nothing if that depends on specialization.
std::optional<uint32_t> FixedScalars(const Module& module, Instruction type) {
  uint64_t scalars = 1;
  if (type.op() == spv::OpTypeStruct) {
    scalars = 0;
    for (const Id member : type.From(1)) {
      const std::optional<uint32_t> part = FixedScalars(module, module.Definition(member));
      if (!part) return std::nullopt;
      scalars += *part;
    }
  } else if (type.op() == spv::OpTypeArray || type.op() == spv::OpTypeMatrix ||
             type.op() == spv::OpTypeVector) {
    const auto length = FixedLength(module, type);
    const auto part = FixedScalars(module, module.Definition(type[1]));
    if (!length || !part) return std::nullopt;
    scalars = uint64_t{*length} * *part;
  }
  if (scalars > kMaxScalars) Fail("a variable of over {} scalars", kMaxScalars);
  return static_cast<uint32_t>(scalars);
}

Id EmitScalars(Builder& code, Instruction type);

Id EmitScalarsOfMembers(Builder& code, std::span<const Id> members) {
  Id sum = code.Constant(0);
  for (const Id member : members)
    sum = code.Uint(spv::OpIAdd, {sum, EmitScalars(code, code.editor().module().Definition(member))});
  return sum;
}

Id EmitScalars(Builder& code, Instruction type) {
  const Module& module = code.editor().module();
  if (const std::optional<uint32_t> fixed = FixedScalars(module, type)) return code.Constant(*fixed);
  if (type.op() == spv::OpTypeStruct) return EmitScalarsOfMembers(code, type.From(1));
  return code.Uint(spv::OpIMul, {EmitLength(code, type), EmitScalars(code, module.Definition(type[1]))});
}

// Emits the index of the first scalar that a pointer reaches. An access that is out of bounds gets kNowhere,
// and is left to the bounds check.
Id EmitFirstScalar(Builder& code, const PointerPath& path) {
  const Module& module = code.editor().module();
  Id first = code.Constant(0);
  std::vector<Id> conditions;
  for (const auto& [container, index] : path.links) {
    Id skipped = 0;
    if (container.op() == spv::OpTypeStruct) {
      skipped = EmitScalarsOfMembers(code, container.From(1).first(module.Constant(index).value_or(0)));
    } else {
      const Id element = EmitIndex(code, index);
      conditions.push_back(code.Bool(spv::OpULessThan, {element, EmitLength(code, container)}));
      skipped = code.Uint(spv::OpIMul, {element, EmitScalars(code, module.Definition(container[1]))});
    }
    first = code.Uint(spv::OpIAdd, {first, skipped});
  }
  return code.Uint(spv::OpSelect, {code.All(conditions), first, code.Constant(SharedAccessEvent::kNowhere)});
}

// Returns the size of a scalar or a vector, and 0 for any other type.
uint32_t BytesOfSimpleType(const Module& module, Instruction type) {
  const ArgumentType simple = ArgumentTypeOf(module, type);
  return simple.kind == ScalarKind::kOpaque ? 0 : simple.bits / 8U * simple.components;
}

// Returns 0 if the size isn't fixed. The components of a matrix's column may lie between those of the others,
// so the first stands for them all.
uint32_t FixedBytesAt(const Module& module, const PointerPath& path, Id pointer) {
  const Instruction pointer_type = module.TypeOf(pointer);
  if (pointer_type.op() != spv::OpTypePointer) return 0;
  const Instruction type = module.Definition(pointer_type[2]);
  const bool is_column = !path.links.empty() && path.links.back().container.op() == spv::OpTypeMatrix;
  return BytesOfSimpleType(module, is_column ? module.Definition(type[1]) : type);
}

std::optional<Id> StoredValueOf(Instruction instruction, SharedAccessEvent::Role role) {
  if (instruction.op() == spv::OpStore) return instruction[1];
  if (role != SharedAccessEvent::Role::kStore) return std::nullopt;
  return instruction[instruction.op() == spv::OpAtomicStore ? 3 : 5];
}

}  // namespace

AccessEvent AccessDescriber::Describe(Builder& code, Instruction instruction, const Access& access) const {
  const PointerPath path(module_, access.pointer);
  AccessEvent described = path.storage == spv::StorageClassWorkgroup
                              ? InWorkgroup(code, instruction, access, path)
                              : InBuffer(code, instruction, access, path);
  SharedAccessEvent& event = described.event;
  event.kind = roles_.KindOf(instruction, access);
  event.role = roles_.RoleOf(instruction, access);
  event.is_coherent = IsCoherent(module_, instruction, access);
  const std::optional<Id> value = StoredValueOf(instruction, event.role);
  if (const std::optional<Id> hash = value ? EmitHash(code, *value) : std::nullopt) {
    event.has_value = true;
    described.arguments.push_back(*hash);
  }
  return described;
}

AccessEvent AccessDescriber::InWorkgroup(Builder& code, Instruction instruction, const Access& access,
                                         const PointerPath& path) const {
  if (path.is_untyped) Fail("workgroup memory is reached through an untyped pointer");
  if (!module_.IsGlobal(path.root))
    Fail("workgroup memory is reached through a parameter or a computed pointer");
  const Instruction variable = PointeeOf(module_, path.root);
  const Instruction part = PointeeOf(module_, access.pointer);
  if (!(access.IsRead() || access.IsWrite()) || !IsPlainData(module_, variable) ||
      !IsPlainData(module_, part))
    Fail("workgroup memory is used in a way that it doesn't know");
  const std::optional<uint32_t> scalars = FixedScalars(module_, part);
  if (!scalars) Fail("a whole array whose length is specialized");

  AccessEvent described{{.variable = path.root, .name = names_.Of(path.root)}, {EmitFirstScalar(code, path)}};
  if (variable.op() == spv::OpTypeArray)
    described.event.scalars_in_element = FixedScalars(module_, module_.Definition(variable[1])).value_or(0);
  if (access.runs_on) {
    AddRows(code, instruction, BytesOfSimpleType(module_, part) / std::max(*scalars, 1U), described);
  } else {
    described.event.scalars = *scalars;
  }
  return described;
}

AccessEvent AccessDescriber::InBuffer(Builder& code, Instruction instruction, const Access& access,
                                      const PointerPath& path) const {
  AccessEvent described;
  SharedAccessEvent& event = described.event;
  std::optional<Id> bytes;
  if (path.storage == spv::StorageClassPhysicalStorageBuffer) {
    if (module_.TypeOf(access.pointer).op() != spv::OpTypePointer)
      Fail("a buffer is reached through an untyped address");
    event.memory = SharedAccessEvent::Memory::kAddress;
    event.has_high_word = true;
    described.arguments = EmitWords(code, access.pointer, module_.TypeOf(access.pointer));
    bytes = EmitAccessBytes(code, instruction, access);
  } else {
    const std::optional<BufferRange> range = EmitBufferRange(code, instruction, access);
    if (!range) Fail("a buffer is reached through a parameter, a computed pointer or a heap");
    event.memory = SharedAccessEvent::Memory::kDescriptor;
    event.set = range->set;
    event.binding = range->binding;
    event.has_high_word = !path.links.empty() && IsArrayOfBlocks(module_, path.links[0].container);
    described.arguments = {range->first_byte};
    if (event.has_high_word) described.arguments.push_back(range->element);
    bytes = range->bytes;
  }
  NameArray(code, path, described);

  if (access.runs_on) {
    AddRows(code, instruction, 1, described);
    return described;
  }
  event.scalars = FixedBytesAt(module_, path, access.pointer);
  if (event.scalars != 0) return described;
  if (!bytes) Fail("an access to a buffer whose size isn't known");
  described.arguments.insert(described.arguments.end(), {code.Constant(1), *bytes, code.Constant(0)});
  return described;
}

// A finding names the members up to a buffer's first array, and an element of that.
void AccessDescriber::NameArray(Builder& code, const PointerPath& path, AccessEvent& described) const {
  SharedAccessEvent& event = described.event;
  const bool is_by_address = event.memory == SharedAccessEvent::Memory::kAddress;
  size_t link = event.has_high_word && !is_by_address ? 1 : 0;
  for (; link < path.links.size() && path.links[link].container.op() == spv::OpTypeStruct; ++link) {
    const auto& [container, index] = path.links[link];
    event.array_offset +=
        module_.MemberDecoration(container[0], module_.Constant(index).value_or(0), spv::DecorationOffset)
            .value_or(0);
  }
  // An address has no name, so its block's stands for it.
  PointerPath named = path;
  if (is_by_address && link != 0) named.root = path.links[0].container[0];
  event.name = names_.OfPath(named, link);
  if (link == path.links.size()) return;
  event.scalars_in_element =
      module_.Decoration(path.links[link].container[0], spv::DecorationArrayStride).value_or(0);
  event.has_index = is_by_address && event.scalars_in_element != 0;
  if (event.has_index) described.arguments.push_back(EmitIndex(code, path.links[link].index));
}

// No one can tell which lane touches which element of a cooperative matrix, so the first stands for them all.
void AccessDescriber::AddRows(Builder& code, Instruction instruction, uint32_t bytes_in_unit,
                              AccessEvent& described) const {
  const std::optional<CooperativeRows> matrix = EmitCooperativeRows(code, instruction);
  if (!matrix || bytes_in_unit == 0) Fail("a sized copy, a cooperative vector or a tensor");
  const Instruction type =
      ValueOf(module_, instruction) ? module_.Definition(instruction[0]) : module_.TypeOf(instruction[1]);
  if (module_.Constant(type[2]) != spv::ScopeSubgroup) Fail("a cooperative matrix of a whole workgroup");
  code.editor().RequireVersion(kVersion13);
  code.editor().RequireCapability(spv::CapabilityGroupNonUniform);
  const Id is_first = code.IsZero(built_ins_.LoadUint(code, spv::BuiltInSubgroupLocalInvocationId));
  described.event.is_cooperative = true;
  std::vector<Id>& arguments = described.arguments;
  arguments[0] =
      code.Uint(spv::OpSelect, {is_first, arguments[0], code.Constant(SharedAccessEvent::kNowhere)});
  const Id unit = code.Constant(bytes_in_unit);
  arguments.insert(arguments.end(), {matrix->rows, code.Uint(spv::OpUDiv, {matrix->row_bytes, unit}),
                                     code.Uint(spv::OpUDiv, {matrix->stride_bytes, unit})});
}

// Returns nothing for a value that is too large to hash. A large constant goes by its id.
std::optional<Id> AccessDescriber::EmitHash(Builder& code, Id value) const {
  const Instruction type = module_.TypeOf(value);
  if (!IsPlainData(module_, type)) return std::nullopt;
  if (FixedScalars(module_, type).value_or(kMaxScalars) > Message::kMaxWords / 2)
    return module_.IsGlobal(value) ? std::optional(code.Constant(value)) : std::nullopt;
  const std::vector<Id> words = Message(code, names_).Value(value).words();
  return words.size() == 1 ? words[0] : EmitMix(code, code.Constant(0), words);
}

}  // namespace shaderlog::spirv
