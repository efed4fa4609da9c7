#include "lib/spirv/uninit/shadow_memory.h"

#include <algorithm>
#include <numeric>

#include "lib/base/error.h"
#include "lib/spirv/types.h"
#include "lib/spirv/uninit/shadow.h"

namespace shaderlog::spirv::uninit {
namespace {

Id Plus(Builder& code, Id number, uint32_t more) {
  return more == 0 ? number : code.Uint(spv::OpIAdd, {number, code.Constant(more)});
}

}  // namespace

ShadowMemory::ShadowMemory(Editor& editor, Logger& logger, const Components& components, Memory& memory)
    : editor_(editor), logger_(logger), components_(components), sizes_(editor) {
  // Whatever can't be measured throws here, before any code depends on it.
  for (const auto& [id, variable] : memory.variables()) {
    if (variable.is_used && variable.obstacle.empty()) sizes_.ScalarsIn(variable.type);
  }
  AllotWorkgroupMemory(memory);
}

void ShadowMemory::AllotWorkgroupMemory(Memory& memory) {
  std::vector<Variable*> shared;
  for (auto& [id, variable] : memory.variables()) {
    if (variable.storage == spv::StorageClassWorkgroup && variable.is_used && !variable.is_parameter)
      shared.push_back(&variable);
  }
  if (std::ranges::all_of(shared, [](const Variable* variable) { return !variable->obstacle.empty(); }))
    return;

  const Module& module = editor_.module();
  Size used;
  const auto add = [&](Id type) {
    const uint32_t most_padding = std::max(AlignmentOf(module, type).strictest, 4U) - 1;
    used = sizes_.Sum(used, sizes_.Sum(sizes_.BytesIn(type), {most_padding}));
  };
  for (const Variable* variable : shared) add(variable->type);
  uint32_t limit = logger_.target().workgroup_memory_bytes;
  if (editor_.entry().stage() != Stage::kCompute) {
    limit = 28672;  // What every device gives a mesh or task shader, together with its payload.
    for (const Instruction global : module.part(Part::kGlobals)) {
      if (IsVariable(global.op()) && global[2] == spv::StorageClassTaskPayloadWorkgroupEXT)
        add(PointeeOf(module, global[1])[0]);
    }
  }
  for (Variable* variable : shared) {
    if (!variable->obstacle.empty()) continue;
    const Size needed = sizes_.Sum(used, sizes_.Product(WordsFor(*variable), {4}));
    if (needed.specialized == 0 && needed.fixed > limit) {
      variable->obstacle = "workgroup memory that leaves the check no room";
      continue;
    }
    used = needed;
    Id& has_room = has_room_[variable->id];
    if (needed.specialized == 0) continue;
    const Id boolean = editor_.Bool();
    has_room =
        sizes_.Specialize(spv::OpULessThanEqual, boolean, {needed.specialized, editor_.Constant(limit)});
  }
}

Size ShadowMemory::WordsFor(const Variable& variable) {
  return sizes_.Sum(sizes_.QuotientUp(sizes_.ScalarsIn(variable.type), PackedShadow::kScalarsInWord), {1});
}

PackedShadow::Run ShadowMemory::Locate(Builder& code, const Place& place) {
  const Module& module = editor_.module();
  Size fixed;
  std::vector<Id> offsets, conditions;
  for (const auto& [container, index] : place.links) {
    const std::optional<uint32_t> part = module.Constant(index);
    if (container.op() == spv::OpTypeStruct) {
      for (const Id member : container.From(1).first(part.value_or(0)))
        fixed = sizes_.Sum(fixed, sizes_.ScalarsIn(member));
    } else if (part && part < FixedLength(module, container)) {
      fixed = sizes_.Sum(fixed, sizes_.Product({*part}, sizes_.ScalarsIn(container[1])));
    } else {
      const Id element = EmitIndex(code, index);
      conditions.push_back(code.Bool(spv::OpULessThan, {element, EmitLength(code, container)}));
      offsets.push_back(code.Uint(spv::OpIMul, {element, sizes_.IdOf(sizes_.ScalarsIn(container[1]))}));
    }
  }
  Id first = sizes_.IdOf(fixed);
  for (const Id offset : offsets) first = code.Uint(spv::OpIAdd, {first, offset});
  const Id is_inside = code.All(conditions);
  return {conditions.empty() ? first : code.Uint(spv::OpSelect, {is_inside, first, code.Constant(0)}),
          is_inside};
}

// Returns how many scalars at a time are sure to lie in one word. Only a struct can misalign them.
uint32_t ShadowMemory::RunLengthOf(const Place& place) const {
  const auto is_member = [](const PointerPath::Link& link) {
    return link.container.op() == spv::OpTypeStruct;
  };
  if (std::ranges::any_of(place.links, is_member)) return 1;
  return std::gcd(components_.InType(place.type), PackedShadow::kScalarsInWord);
}

std::vector<Id> ShadowMemory::Load(Builder& code, const Place& place, bool may_have_label) {
  const Variable& variable = *place.variable;
  const auto [first, is_inside] = Locate(code, place);
  std::vector<Id> shadows;
  while (shadows.size() < components_.InType(place.type)) {
    const auto done = static_cast<uint32_t>(shadows.size());
    if (variable.is_coarse()) {
      const PackedShadow::Run run{Plus(code, first, done), is_inside};
      for (const Id shadow : Packed(variable).Load(code, run, RunLengthOf(place), may_have_label))
        shadows.push_back(shadow);
      continue;
    }
    const Id shadow = code.Uint(spv::OpLoad, {PointerTo(code, variable, first, done)});
    shadows.push_back(place.is_exact ? shadow
                                     : code.Uint(spv::OpSelect, {is_inside, shadow, code.Constant(kSet)}));
  }
  return shadows;
}

void ShadowMemory::Store(Builder& code, const Place& place, std::vector<Id> shadows) {
  const Variable& variable = *place.variable;
  const Id set = code.Constant(kSet);
  shadows.resize(components_.InType(place.type), set);
  const auto [first, is_inside] = Locate(code, place);
  const uint32_t step = variable.is_coarse() ? RunLengthOf(place) : 1;
  for (uint32_t i = 0; i < shadows.size(); i += step) {
    if (variable.is_coarse()) {
      const PackedShadow::Run run{Plus(code, first, i), is_inside};
      Packed(variable).Store(code, run, std::span(shadows).subspan(i, step));
      continue;
    }
    if (!place.is_exact && shadows[i] != set)
      shadows[i] = code.Uint(spv::OpSelect, {is_inside, shadows[i], set});
    code.Statement(spv::OpStore, {PointerTo(code, variable, first, i), shadows[i]});
  }
}

void ShadowMemory::Mark(Builder& code, const Place& place, Id label) {
  if (!place.variable->is_coarse()) return Store(code, place, {label});
  const PackedShadow::Run run = Locate(code, place);
  Packed(*place.variable).Mark(code, run, label);
}

void ShadowMemory::Reset(Builder& code, const Variable& variable) {
  if (variable.is_coarse()) return Packed(variable).Reset(code);
  if (!variable.starts_set)
    return code.Statement(spv::OpStore, {ArrayOf(variable), editor_.Null(ArrayTypeOf(variable))});
  for (uint32_t i = 0; i < variable.components; ++i)
    code.Statement(spv::OpStore, {PointerTo(code, variable, code.Constant(i), 0), code.Constant(kSet)});
}

// The barrier can't hide a race, since none of the program's own code comes before it.
Id ShadowMemory::Start(Builder& code) {
  const auto is_shared = [&](const auto& entry) { return has_room_.contains(entry.first); };
  if (std::ranges::none_of(packed_, is_shared)) return 0;
  const Id invocation = logger_.built_ins().LoadUint(code, spv::BuiltInLocalInvocationIndex);
  Id invocations = code.Constant(1);
  for (const Id length : logger_.built_ins().LoadWorkgroupSize(code))
    invocations = code.Uint(spv::OpIMul, {invocations, length});
  std::vector<Id> conditions;
  for (const auto& entry : packed_) {
    if (!is_shared(entry)) continue;
    entry.second.ResetTogether(code, invocation, invocations);
    if (has_room_[entry.first] != 0) conditions.push_back(has_room_[entry.first]);
  }
  const Id scope = code.Constant(spv::ScopeWorkgroup);
  code.Statement(spv::OpControlBarrier, {scope, scope,
                                         code.Constant(spv::MemorySemanticsAcquireReleaseMask |
                                                       spv::MemorySemanticsWorkgroupMemoryMask)});
  if (conditions.empty()) return 0;
  return code.All(std::array{code.Not(code.All(conditions)), code.IsZero(invocation)});
}

PackedShadow& ShadowMemory::Packed(const Variable& variable) {
  if (const auto known = packed_.find(variable.id); known != packed_.end()) return known->second;
  const bool is_shared = variable.storage == spv::StorageClassWorkgroup;
  const Id has_room = is_shared ? has_room_[variable.id] : 0;
  Id words = sizes_.IdOf(WordsFor(variable));
  if (has_room != 0)
    words = sizes_.Specialize(spv::OpSelect, editor_.Uint(), {has_room, words, editor_.Constant(1)});
  const spv::StorageClass storage = is_shared ? spv::StorageClassWorkgroup : spv::StorageClassPrivate;
  return packed_.try_emplace(variable.id, editor_, storage, words, has_room).first->second;
}

Id ShadowMemory::ArrayTypeOf(const Variable& variable) {
  return editor_.Type(spv::OpTypeArray, {editor_.Uint(), editor_.Constant(variable.components)});
}

Id ShadowMemory::ArrayOf(const Variable& variable) {
  Id& array = arrays_[variable.id];
  if (array == 0) array = editor_.AddVariable(spv::StorageClassPrivate, ArrayTypeOf(variable));
  return array;
}

Id ShadowMemory::PointerTo(Builder& code, const Variable& variable, Id first, uint32_t offset) {
  const Id type = editor_.Pointer(spv::StorageClassPrivate, editor_.Uint());
  return code.Value(spv::OpAccessChain, type, {ArrayOf(variable), Plus(code, first, offset)});
}

}  // namespace shaderlog::spirv::uninit
