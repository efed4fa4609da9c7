#include "lib/spirv/buffer_accesses.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/pointers.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// Where in a buffer a pointer leads.
struct Pointer {
  ResourceAccess place;
  Id type = 0;                         // What it points to. 0 once further indices can't narrow `place`.
  bool awaits_element = false;         // It points to an array of descriptors.
  std::optional<Unchecked> unchecked;  // Why `place` isn't known.
  bool is_reserved = false;            // An index came from an atomic.
  bool is_computed = false;            // An index couldn't narrow `place`.
};

std::optional<uint64_t> SizeOf(const Module& module, Instruction type) {
  if (type.op() == spv::OpTypeStruct) return ExtentOfStruct(module, type[0]);
  if (type.op() == spv::OpTypeArray) {
    const auto length = module.Constant(type[2]);
    const auto stride = module.Decoration(type[0], spv::DecorationArrayStride);
    return length && stride ? std::optional(uint64_t{*length} * *stride) : std::nullopt;
  }
  const ArgumentType simple = ArgumentTypeOf(module, type);
  if (simple.kind == ScalarKind::kOpaque) return std::nullopt;
  return simple.bits / 8 * simple.components;
}

// Where one part of a composite lies within it.
struct Member {
  Id type = 0;
  uint64_t offset = 0;
  uint64_t room = ResourceAccess::kNoEnd;  // The number of bytes up to the next member.
};

std::optional<Member> MemberOf(const Module& module, Instruction type, uint32_t index) {
  if (type.op() == spv::OpTypeStruct) {
    const auto offset = module.MemberDecoration(type[0], index, spv::DecorationOffset);
    if (!offset) return std::nullopt;
    const auto next = module.MemberDecoration(type[0], index + 1, spv::DecorationOffset);
    return Member{type[size_t{index} + 1], *offset, next > offset ? *next - *offset : ResourceAccess::kNoEnd};
  }
  std::optional<uint64_t> stride;
  if (type.op() == spv::OpTypeVector) stride = SizeOf(module, module.Definition(type[1]));
  if (type.op() == spv::OpTypeArray || type.op() == spv::OpTypeRuntimeArray)
    stride = module.Decoration(type[0], spv::DecorationArrayStride);
  return stride ? std::optional(Member{type[1], index * *stride, *stride}) : std::nullopt;
}

bool IsTexelBuffer(const Module& module, Instruction type) {
  if (type.op() == spv::OpTypeSampledImage) type = module.Definition(type[1]);
  return type.op() == spv::OpTypeImage && type[2] == spv::DimBuffer;
}

bool ReachesTexels(const Module& module, Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpLoad:
      return IsTexelBuffer(module, module.Definition(instruction[0]));
    case spv::OpImageTexelPointer:
      return module.TypeOf(instruction[2]).op() == spv::OpTypePointer &&
             IsTexelBuffer(module, PointeeOf(module, instruction[2]));
    case spv::OpUntypedImageTexelPointerEXT:
      return IsTexelBuffer(module, module.Definition(instruction[2]));
    default:
      return false;
  }
}

BufferUse UseOf(const Access& access, bool is_reserved) {
  if (access.kind == Access::kRead) return BufferUse::kRead;
  if (access.kind == Access::kWrite) return is_reserved ? BufferUse::kAppend : BufferUse::kWrite;
  return access.IsRead() ? BufferUse::kAtomicRead : BufferUse::kAtomicWrite;
}

// Returns the operands from which an index can flow into the instruction's result.
std::span<const Id> IndexOperands(Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpLoad:
    case spv::OpFunctionCall:
      return instruction.From(2, 1).first(1);
    case spv::OpExtInst:  // Such as min, which keeps it in bounds.
      return instruction.From(4);
    case spv::OpIAdd:
    case spv::OpISub:
    case spv::OpIMul:
    case spv::OpUDiv:
    case spv::OpUMod:
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpBitwiseAnd:
    case spv::OpBitcast:
    case spv::OpUConvert:
    case spv::OpCopyObject:
    case spv::OpSelect:
    case spv::OpPhi:
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformBroadcastFirst:
      return instruction.From(2);
    default:
      return {};
  }
}

// Passes reservations on from a call's arguments to the function's parameters.
void ReserveParameters(const Module& module, Instruction call, std::unordered_set<Id>& reserved) {
  std::span<const Id> arguments = call.From(3);
  for (const Instruction parameter : module.Function(call[2])) {
    if (arguments.empty()) return;
    if (parameter.op() != spv::OpFunctionParameter) continue;
    if (reserved.contains(arguments.front())) reserved.insert(parameter[1]);
    arguments = arguments.subspan(1);
  }
}

// Returns the values that derive from an atomic counter. It includes the variables that hold such a value,
// and the functions that return one.
std::unordered_set<Id> ReservedValues(const Module& module,
                                      std::span<const std::span<const Instruction>> bodies) {
  constexpr int kMaxRounds = 8;  // Each follows them through at least one more call or return.
  std::unordered_set<Id> reserved;
  const auto is_reserved = [&](Id id) { return reserved.contains(id); };
  for (int round = 0; round < kMaxRounds; ++round) {
    const size_t before = reserved.size();
    for (const std::span body : bodies) {
      for (const Instruction instruction : body) {
        const spv::Op op = instruction.op();
        if (op == spv::OpStore && is_reserved(instruction[1])) reserved.insert(instruction[0]);
        if (op == spv::OpReturnValue && is_reserved(instruction[0])) reserved.insert(body.front()[1]);
        if (op == spv::OpFunctionCall && !reserved.empty()) ReserveParameters(module, instruction, reserved);
        if (op == spv::OpAtomicIAdd || op == spv::OpAtomicIIncrement ||
            std::ranges::any_of(IndexOperands(instruction), is_reserved)) {
          reserved.insert(instruction[1]);
        }
      }
    }
    if (reserved.size() == before) break;
  }
  return reserved;
}

// Follows pointers through the instructions that it visits, and collects the accesses to buffers.
class AccessFinder {
 public:
  AccessFinder(const Module& module, std::unordered_set<Id> reserved, FoundAccesses& found)
      : module_(module), reserved_(std::move(reserved)), lines_(module), found_(found) {
    for (const Instruction global : module.part(Part::kGlobals)) {
      if (global.op() == spv::OpVariable) AddVariable(global);
    }
  }

  void Visit(Instruction instruction) {
    lines_.Visit(instruction);
    FollowChain(instruction);
    if (ReachesTexels(module_, instruction)) found_.unchecked.insert(Unchecked::kTexels);
    for (const Access& access : AccessesOf(module_, instruction)) {
      if (access.IsRead() || access.IsWrite()) {
        Note(instruction, access);
      } else if (access.kind != Access::kLength && IsInBoundBuffer(access.pointer)) {
        found_.unchecked.insert(Unchecked::kPointer);
      }
    }
  }

 private:
  void AddVariable(Instruction variable) {
    const bool is_storage = IsStorageBuffer(module_, variable);
    if (!is_storage && variable[2] != spv::StorageClassUniform) return;
    const Instruction type = PointeeOf(module_, variable[1]);
    const DescriptorNumber descriptor{
        module_.Decoration(variable[1], spv::DecorationDescriptorSet).value_or(0),
        module_.Decoration(variable[1], spv::DecorationBinding).value_or(0)};
    pointers_[variable[1]] = {{descriptor, is_storage ? Resource::kStorageBuffer : Resource::kUniformBuffer},
                              type[0],
                              type.op() != spv::OpTypeStruct};
  }

  void FollowChain(Instruction instruction) {
    if (instruction.op() == spv::OpBufferPointerEXT)
      pointers_[instruction[1]] = {.unchecked = Unchecked::kNoSet};
    const std::optional<Chain> chain = ChainOf(instruction);
    const auto base = chain ? pointers_.find(chain->base) : pointers_.end();
    if (base == pointers_.end()) return;
    Pointer pointer = base->second;
    // What is accessed through an untyped pointer may be of any size.
    if (chain->base_type != 0) pointer = {.unchecked = pointer.unchecked.value_or(Unchecked::kPointer)};
    for (const Id index : chain->indices) Descend(pointer, index);
    pointers_[instruction[1]] = pointer;
  }

  bool IsInBoundBuffer(Id pointer) const {
    const uint32_t storage = module_.TypeOf(pointer)[1];
    return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform;
  }

  void Descend(Pointer& pointer, Id index) const {
    const std::optional<uint32_t> constant = module_.Constant(index);
    pointer.is_reserved |= reserved_.contains(index);
    if (pointer.type == 0) return;
    const Instruction type = module_.Definition(pointer.type);
    pointer.type = 0;
    ResourceAccess& place = pointer.place;
    if (pointer.awaits_element) {
      pointer.awaits_element = false;
      place.descriptor.element = constant.value_or(0);
      if (!constant) pointer.unchecked = Unchecked::kDynamicIndex;
      pointer.type = type[1];
    } else if (const auto member = constant ? MemberOf(module_, type, *constant) : std::nullopt) {
      const uint64_t size = SizeOf(module_, module_.Definition(member->type)).value_or(member->room);
      place.begin += std::min(member->offset, place.end - place.begin);
      place.end = place.begin + std::min({size, member->room, place.end - place.begin});
      pointer.type = member->type;
    } else {
      pointer.is_computed = true;
    }
  }

  void Note(Instruction instruction, const Access& found) {
    const auto known = pointers_.find(found.pointer);
    if (known == pointers_.end()) {
      if (IsInBoundBuffer(found.pointer)) found_.unchecked.insert(Unchecked::kPointer);
      if (module_.TypeOf(found.pointer)[1] == spv::StorageClassPhysicalStorageBuffer)
        found_.unchecked.insert(Unchecked::kAddress);
      return;
    }
    const Pointer& pointer = known->second;
    if (pointer.unchecked || pointer.awaits_element) {
      found_.unchecked.insert(pointer.unchecked.value_or(Unchecked::kDynamicIndex));
      return;
    }
    ResourceAccess access = pointer.place;
    access.use = UseOf(found, pointer.is_reserved);
    if (found.runs_on) access.end = ResourceAccess::kNoEnd;
    access.source = lines_.Current();
    found_.accesses.push_back({std::move(access), instruction, pointer.is_computed || found.runs_on, found});
  }

  const Module& module_;
  const std::unordered_set<Id> reserved_;
  SourceLines lines_;
  std::unordered_map<Id, Pointer> pointers_;
  FoundAccesses& found_;
};

}  // namespace

void FindBufferAccesses(const Module& module, std::span<const std::span<const Instruction>> bodies,
                        FoundAccesses& found) {
  AccessFinder finder(module, ReservedValues(module, bodies), found);
  for (const std::span body : bodies) {
    for (const Instruction instruction : body) finder.Visit(instruction);
  }
}

bool IsStorageBuffer(const Module& module, Instruction variable) {
  if (variable[2] != spv::StorageClassUniform) return variable[2] == spv::StorageClassStorageBuffer;
  Instruction block = PointeeOf(module, variable[1]);
  if (block.op() != spv::OpTypeStruct) block = module.Definition(block[1]);  // An array of descriptors.
  return module.Decoration(block[0], spv::DecorationBufferBlock).has_value();
}

}  // namespace shaderlog::spirv
