// The shader's part of the race check. Each invocation logs only what it touches, and between which barriers.
// The host compares the invocations, so the driver's schedule can't hide a race, and the shader needs no
// extra workgroup memory.
#include <algorithm>

#include "lib/record/shared_access_event.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/trace_batcher.h"
#include "lib/spirv/types.h"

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

// A split barrier counts as a whole one at its wait. That can hide a race, but makes none up.
bool IsBarrier(const Module& module, Instruction instruction, spv::Scope scope) {
  const spv::Op op = instruction.op();
  return (op == spv::OpControlBarrier || op == spv::OpControlBarrierWaitEXT) &&
         module.Constant(instruction[0]) == scope;
}

// Adds the logging of shared-access events to one entry point.
class RacePass {
 public:
  RacePass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        batcher_(editor, logger, [](CompactPacketWriter& writer) {
          writer.OpenWhereRaced(
              [](FunctionBuilder& code, const DeviceMemory&) { return code.editor().True(); });
        }) {
    for (const std::span<const Instruction> function : editor.functions()) {
      has_subgroup_barriers_ |= std::ranges::any_of(function, [&](Instruction instruction) {
        return IsBarrier(module_, instruction, spv::ScopeSubgroup);
      });
    }
  }

  void Run() {
    Walk(editor_, logger_, "races",
         [&](Instruction instruction, const SourceLines& lines) { Visit(instruction, lines); });
    if (barriers_ == 0) return;
    Add({SharedAccessEvent::Kind::kEnd}, {}, "the end", {});
    FunctionBuilder code(editor_, {});
    code.Append(batcher_.Flush());
    editor_.RunAtExit(code.Finish());
  }

 private:
  void Visit(Instruction instruction, const SourceLines& lines) {
    const bool is_barrier = IsBarrier(module_, instruction, spv::ScopeWorkgroup);
    const bool is_compute = editor_.entry().stage() == Stage::kCompute;
    if (is_barrier && is_compute) Add({SharedAccessEvent::Kind::kBarrier}, lines.Current(), "a barrier", {});
    batcher_.FlushBefore(instruction);
    if (is_compute && (is_barrier || IsBarrier(module_, instruction, spv::ScopeSubgroup)))
      CountBarrier(instruction, is_barrier);
    if (instruction.op() == spv::OpControlBarrierArriveEXT) Fail("accesses between an arrive and its wait");

    for (const Access& access : AccessesOf(module_, instruction)) {
      const Instruction type = module_.TypeOf(access.pointer);
      if (type[1] != spv::StorageClassWorkgroup || instruction.op() == spv::OpFunctionCall) continue;
      if (!is_compute) Fail("task and mesh workgroups can't be told apart by their ids");
      AddAccess(instruction, access, lines.Current());
    }
  }

  void AddAccess(Instruction instruction, const Access& access, SourceLine source) {
    constexpr std::array kKinds{SharedAccessEvent::Kind::kRead, SharedAccessEvent::Kind::kWrite,
                                SharedAccessEvent::Kind::kAtomicRead, SharedAccessEvent::Kind::kAtomicWrite};
    const PointerPath path(module_, access.pointer);
    if (path.is_untyped) Fail("workgroup memory is reached through an untyped pointer");
    if (!module_.IsGlobal(path.root))
      Fail("workgroup memory is reached through a parameter or a computed pointer");
    const Instruction variable = PointeeOf(module_, path.root);
    const Instruction part = PointeeOf(module_, access.pointer);
    if (access.runs_on) Fail("a cooperative access or a sized copy");
    if (!access.IsExact() || !IsPlainData(module_, variable) || !IsPlainData(module_, part))
      Fail("workgroup memory is used in a way that it doesn't know");
    const std::optional<uint32_t> scalars = FixedScalars(module_, part);
    if (!scalars) Fail("a whole array whose length is specialized");

    SharedAccessEvent event{kKinds[access.kind], path.root, names_.Of(path.root), *scalars};
    if (variable.op() == spv::OpTypeArray)
      event.scalars_in_element = FixedScalars(module_, module_.Definition(variable[1])).value_or(0);
    const Id first = EmitFirstScalar(batcher_.code(), path);
    Add(std::move(event), std::move(source), names_.OfInstruction(instruction), {first});
  }

  void Add(SharedAccessEvent event, SourceLine source, std::string_view text, std::vector<Id> words) {
    if (batcher_.empty() && event.kind != SharedAccessEvent::Kind::kBarrierCounts)
      Add({SharedAccessEvent::Kind::kBarrierCounts}, {}, "barriers", EmitBarrierCounts(batcher_.code()));
    Message message(batcher_.code(), names_);
    message.Text(text);
    for (const Id word : words) message.Text(" ").Word(word);
    batcher_.Add({.level = Level::kTrace,
                  .source = std::move(source),
                  .format = message.Format(),
                  .detail = std::make_shared<SharedAccessEvent>(std::move(event))},
                 std::move(words));
  }

  std::vector<Id> EmitBarrierCounts(Builder& code) {
    const Id barriers = code.Uint(spv::OpLoad, {Counter(barriers_)});
    if (!has_subgroup_barriers_) return {barriers, code.Constant(0)};
    editor_.RequireVersion(kVersion13);
    editor_.RequireCapability(spv::CapabilityGroupNonUniform);
    const Id subgroup =
        code.Uint(spv::OpShiftLeftLogical, {logger_.built_ins().LoadUint(code, spv::BuiltInSubgroupId),
                                            code.Constant(SharedAccessEvent::kSubgroupShift)});
    const Id count =
        code.Uint(spv::OpBitwiseAnd, {code.Uint(spv::OpLoad, {Counter(subgroup_barriers_)}),
                                      code.Constant((1U << SharedAccessEvent::kSubgroupShift) - 1)});
    return {barriers, code.Uint(spv::OpBitwiseOr, {subgroup, count})};
  }

  void CountBarrier(Instruction barrier, bool of_workgroup) {
    Builder code(editor_);
    const Id counter = Counter(of_workgroup ? barriers_ : subgroup_barriers_);
    code.AddTo(counter, code.Constant(1));
    editor_.InsertAfter(barrier, code.Take());
  }

  Id Counter(Id& variable) {
    if (variable == 0) variable = editor_.AddPrivate(editor_.Uint());
    return variable;
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  TraceBatcher batcher_;
  bool has_subgroup_barriers_ = false;
  Id barriers_ = 0, subgroup_barriers_ = 0;  // Private counters, once they are needed.
};

}  // namespace

void CheckRaces(Editor& editor, Logger& logger) { RacePass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
