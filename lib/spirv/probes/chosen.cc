#include "lib/spirv/probes/chosen.h"

#include <cstddef>

#include "lib/packet/packet.h"

namespace shaderlog::spirv {
namespace {

Id LoadGate(Builder& code, const DeviceMemory& slot) {
  return slot.LoadWord(code.Constant(WordAt(offsetof(Slot, gate))));
}

// Counts the command's workgroups from 0, x first.
Id EmitWorkgroupNumber(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids) {
  const std::vector<Id> geometry = ids.LoadGeometry(code);
  const std::array<Id, 4> first = slot.LoadQuadAt(offsetof(Slot, first_group));
  Id number = code.Constant(0);
  for (const size_t axis : {2, 1, 0}) {
    number = code.Uint(spv::OpIAdd, {code.Uint(spv::OpIMul, {number, geometry[4 + axis]}),
                                     code.Uint(spv::OpISub, {geometry[axis], first[axis]})});
  }
  return number;
}

Id EmitIsInvocationZero(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids) {
  const Stage stage = code.editor().entry().stage();
  std::vector<Id> numbers = ids.LoadColumns(code);
  numbers.resize(IdColumns(stage));
  if (HasWorkgroups(stage)) numbers.push_back(EmitWorkgroupNumber(code, slot, ids));
  for (Id& number : numbers) number = code.IsZero(number);
  return code.All(numbers);
}

// A draw needn't cover any one pixel, so the first fragment to get here stands in.
Id EmitIsElected(FunctionBuilder& code, const DeviceMemory& slot, InvocationIdLoader& ids, Id atomic_scope,
                 Id is_asked) {
  const Id one = code.Constant(1);
  const auto claim = [&] {
    const Id elected = slot.WordPointer(code.Constant(WordAt(offsetof(Slot, elected))));
    return code.Uint(spv::OpAtomicExchange,
                     {elected, atomic_scope, code.Constant(spv::MemorySemanticsMaskNone), one});
  };
  const Id stands = code.All(std::array{is_asked, code.Not(ids.LoadIsHelper(code))});
  return code.IsZero(code.Choose(stands, claim, one));
}

}  // namespace

Id EmitIsTraced(FunctionBuilder& code, const DeviceMemory& slot, InvocationIdLoader& ids, Id atomic_scope) {
  const Id gate = LoadGate(code, slot);
  const Id only_first = code.HasAny(gate, Slot::kOnlyFirstTraced);
  const Id is_first = code.editor().entry().stage() == Stage::kFragment
                          ? EmitIsElected(code, slot, ids, atomic_scope, only_first)
                          : EmitIsInvocationZero(code, slot, ids);
  return code.All(
      std::array{code.HasAny(gate, Slot::kTraced), code.Any(std::array{code.Not(only_first), is_first})});
}

Id EmitIsRaced(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids,
               const GpuFilterEmitter& filter_emitter) {
  const Id gate = LoadGate(code, slot);
  const Id is_early =
      code.Bool(spv::OpULessThan, {EmitWorkgroupNumber(code, slot, ids), code.Constant(kRacedWorkgroups)});
  const Id is_chosen = code.Bool(spv::OpSelect, {code.HasAny(gate, Slot::kOnlyFirstRaced), is_early,
                                                 filter_emitter.EmitWorkgroupTest(code)});
  return code.All(std::array{code.HasAny(gate, Slot::kRaced), is_chosen});
}

}  // namespace shaderlog::spirv
