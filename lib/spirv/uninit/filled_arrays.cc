#include "lib/spirv/uninit/filled_arrays.h"

#include <algorithm>
#include <map>
#include <utility>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/outputs.h"
#include "lib/spirv/probes/divergence.h"
#include "lib/spirv/probes/operations.h"

namespace shaderlog::spirv::uninit {
namespace {

// The local id has three axes, and this stands for LocalInvocationIndex.
constexpr uint32_t kFlatAxis = 3;

class FillFinder {
 public:
  FillFinder(const Editor& editor, const Memory& memory)
      : module_(editor.module()),
        memory_(memory),
        body_(module_.Function(editor.entry().function())),
        flow_(module_, body_),
        divergence_(editor),
        size_(GroupSizeOf(module_, editor.entry())) {
    for (const std::span<const Instruction> function : editor.functions()) {
      for (const Instruction instruction : function) NoteAccesses(function.front()[1], instruction);
    }
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const auto& [caller, callee] : calls_) {
        for (const Variable* variable : reads_[callee]) has_grown |= reads_[caller].insert(variable).second;
      }
    }
  }

  std::set<const Variable*> Find() {
    std::set<const Variable*> filled;
    for (size_t at = 0; at < body_.size() && !flow_.blocks().empty(); ++at) {
      const Place* place = body_[at].op() == spv::OpStore ? memory_.PlaceOf(body_[at][0]) : nullptr;
      if (place == nullptr || place->variable->storage != spv::StorageClassWorkgroup) continue;
      const Id label = body_[flow_.blocks()[flow_.BlockOf(at)].label][0];
      if (!divergence_.MayDiverge(label) && CoversArray(*place) && PrecedesReads(at, place->variable))
        filled.insert(place->variable);
    }
    return filled;
  }

 private:
  void NoteAccesses(Id function, Instruction instruction) {
    if (instruction.op() == spv::OpFunctionCall) calls_.emplace(function, instruction[2]);
    for (const Access& access : AccessesOf(module_, instruction)) {
      const Place* place = memory_.PlaceOf(access.pointer);
      if (place == nullptr) continue;
      if (instruction.op() != spv::OpStore) reads_[function].insert(place->variable);
      if (!access.IsRead()) writes_[place->variable].push_back(instruction);
    }
  }

  // Returns the value that a load gets, if its variable is set in one place. Otherwise, returns the load.
  Instruction Forwarded(Instruction load) const {
    const Place* place = memory_.PlaceOf(load[2]);
    const auto writes = place == nullptr ? writes_.end() : writes_.find(place->variable);
    if (writes == writes_.end() || writes->second.size() != 1) return load;
    const Instruction store = writes->second.front();
    const bool is_whole = store.op() == spv::OpStore && store[0] == load[2] && place->links.empty();
    return is_whole && place->variable->storage == spv::StorageClassFunction ? ProducerOf(module_, store[1])
                                                                             : load;
  }

  std::optional<uint32_t> AxisOf(Id index) const {
    Instruction load = ProducerOf(module_, index);
    if (load.op() == spv::OpLoad) load = Forwarded(load);
    std::optional<uint32_t> component;
    if (load.op() == spv::OpCompositeExtract) {
      component = load[3];
      load = module_.Definition(load[2]);
    }
    if (load.op() != spv::OpLoad) return std::nullopt;
    const PointerPath path(module_, load[2]);
    if (!path.links.empty()) component = module_.Constant(path.links.front().index);
    const std::optional<uint32_t> built_in = module_.Decoration(path.root, spv::DecorationBuiltIn);
    if (built_in == spv::BuiltInLocalInvocationIndex) return kFlatAxis;
    return built_in == spv::BuiltInLocalInvocationId && component < kFlatAxis ? component : std::nullopt;
  }

  // Whether the ids along an axis reach the end of an array, however the module is specialized.
  bool Spans(uint32_t axis, Instruction array) const {
    if (array.op() != spv::OpTypeArray) return false;
    const Instruction length = module_.Definition(array[2]);
    if (length.op() != spv::OpConstant && length.op() != spv::OpSpecConstant) return false;
    const std::optional<uint32_t> specialization = module_.Decoration(array[2], spv::DecorationSpecId);
    if (axis != kFlatAxis)
      return size_[axis].specialization_id == specialization && size_[axis].value >= length[2];
    uint64_t invocations = 1;
    for (const GroupLength& each : size_) invocations *= each.specialization_id ? 1 : each.value;
    return !specialization && invocations >= length[2];
  }

  bool CoversArray(const Place& place) const {
    std::set<uint32_t> axes;
    for (const auto& [container, index] : place.links) {
      const std::optional<uint32_t> axis = AxisOf(index);
      if (!axis || !Spans(*axis, container) || !axes.insert(*axis).second) return false;
    }
    return axes.size() == 1 || !axes.contains(kFlatAxis);
  }

  bool PrecedesReads(size_t store, const Variable* variable) {
    bool has_barrier = false;
    for (size_t at = 0; at < body_.size(); ++at) {
      const Instruction instruction = body_[at];
      has_barrier |= at > store && instruction.op() == spv::OpControlBarrier;
      const auto leads_there = [&](const Access& access) {
        const Place* place = memory_.PlaceOf(access.pointer);
        return place != nullptr && place->variable == variable;
      };
      const bool reads =
          (instruction.op() == spv::OpFunctionCall && reads_[instruction[2]].contains(variable)) ||
          (instruction.op() != spv::OpStore &&
           std::ranges::any_of(AccessesOf(module_, instruction), leads_there));
      if (reads && !(has_barrier && flow_.AlwaysPrecedes(store, at))) return false;
    }
    return true;
  }

  const Module& module_;
  const Memory& memory_;
  std::span<const Instruction> body_;  // The entry point's.
  ControlFlow flow_;
  Divergence divergence_;
  std::array<GroupLength, 3> size_;
  std::set<std::pair<Id, Id>> calls_;
  std::map<Id, std::set<const Variable*>> reads_;  // By function, with those of its callees.
  std::map<const Variable*, std::vector<Instruction>> writes_;
};

}  // namespace

std::set<const Variable*> FindFilledArrays(const Editor& editor, const Memory& memory) {
  const bool has_shared = std::ranges::any_of(memory.variables(), [](const auto& entry) {
    return entry.second.storage == spv::StorageClassWorkgroup && entry.second.is_used;
  });
  return has_shared ? FillFinder(editor, memory).Find() : std::set<const Variable*>();
}

}  // namespace shaderlog::spirv::uninit
