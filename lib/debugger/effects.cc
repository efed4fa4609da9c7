#include "lib/debugger/effects.h"

#include <algorithm>

namespace shaderlog::debugger {
namespace {

std::string NameOfTexel(const Replay& replay, Moment write) {
  const ShaderCode& code = replay.code();
  const spirv::Instruction instruction = replay.InstructionAt(write).instruction;
  const spirv::Instruction image = code.module().Definition(instruction[0]);
  return fmt::format("{}[{}]", code.names().Of(image.op() == spv::OpLoad ? image[2] : instruction[0]),
                     Trim(Value::OfId(replay, "", instruction[1], write).Text(), "()"));
}

std::optional<Effect> EffectOfAccess(const Replay& replay, Moment event) {
  const CodeInstruction& code = replay.InstructionAt(event);
  std::optional<std::string> name = NameOfAccess(replay, event);
  if (!name) return std::nullopt;
  if (code.op() == spv::OpStore || code.recorded != 0)
    return Effect{code.result != 0 ? Effect::Kind::kAtomic : Effect::Kind::kAssignment, event,
                  Value::OfEvent(replay, std::move(*name), event)};
  const spirv::Instruction pointer = replay.code().module().TypeOf(code.accesses.back().pointer);
  const spirv::DataType& type =
      replay.code().variables().types().Of(pointer.op() == spv::OpTypePointer ? pointer[2] : 0);
  const auto locate = [&replay, event](const Path& path) {
    return SourceInMemory(replay, AddressOf(replay, {Source::Kind::kEvent, event, path}), event + 1);
  };
  return Effect{Effect::Kind::kAssignment, event,
                Value(replay, {.name = std::move(*name), .type = &type}, locate)};
}

// The parameters of an inlined call get their values on the caller's line.
bool BindsArgument(const Replay& replay, Moment event, const spirv::Variable& variable) {
  const spirv::SourceMap& map = replay.code().map();
  const Id scope = replay.FrameOf(event).position.scope;
  return variable.kind == spirv::Variable::Kind::kParameter && scope != 0 && variable.declared.scope != 0 &&
         map.ScopesAround(scope).back() != map.ScopesAround(variable.declared.scope).back();
}

std::optional<Effect> EffectOf(const Replay& replay, Moment event) {
  const ShaderCode& shader = replay.code();
  const CodeInstruction& code = replay.InstructionAt(event);
  if (const ShaderCode::Binding* binding = shader.BindingAt(replay.events()[event].instruction)) {
    if (BindsArgument(replay, event, *binding->variable)) return std::nullopt;
    std::string name = NameOfPart(binding->variable->name, *binding->variable->type, binding->path);
    return Effect{Effect::Kind::kAssignment, event,
                  Value::OfId(replay, std::move(name), binding->value, event)};
  }
  if (code.op() == spv::OpBranchConditional ||
      (code.op() == spv::OpSwitch && !shader.module().Constant(code.instruction[0])))
    return Effect{Effect::Kind::kCondition, event, Value::OfId(replay, "", code.instruction[0], event)};
  if (code.op() == spv::OpImageWrite && code.recorded != 0)
    return Effect{Effect::Kind::kAssignment, event,
                  Value::OfEvent(replay, NameOfTexel(replay, event), event)};
  if (!code.accesses.empty() && code.accesses.back().IsWrite()) return EffectOfAccess(replay, event);
  const spirv::Variable* variable = code.recorded != 0 ? shader.VariableOf(code.result) : nullptr;
  if (variable == nullptr || variable->id != code.result) return std::nullopt;
  return Effect{Effect::Kind::kAssignment, event, Value::OfEvent(replay, variable->name, event)};
}

}  // namespace

std::vector<Effect> EffectsOf(const Replay& replay, size_t statement) {
  std::vector<Effect> effects;
  std::optional<Moment> last_result;
  const Moment begin = replay.statements()[statement].begin;
  const uint32_t own = replay.FrameOf(begin).statement;
  bool has_call = false;
  for (Moment event = begin; event < replay.EndOf(statement); ++event) {
    const CodeInstruction& code = replay.InstructionAt(event);
    has_call |= replay.events()[event].is_call || code.op() == spv::OpReturnValue;
    // After `a && b`, glslang 12 doesn't state the line again. A branch may still have that of an earlier
    // statement.
    const uint32_t its = replay.FrameOf(event).statement;
    const bool is_own =
        code.is_code || (code.op() != spv::OpPhi && (its == own || (its == 0 && code.op() == spv::OpStore)));
    if (!is_own || replay.events()[event].is_call || replay.events()[event].call != replay.CallOf(statement))
      continue;
    if (code.is_code && code.recorded != 0) last_result = event;
    has_call |= code.is_printf;
    std::optional<Effect> effect = EffectOf(replay, event);
    if (!effect) continue;
    std::erase_if(effects, [&](const Effect& earlier) {
      return earlier.kind == effect->kind && earlier.kind != Effect::Kind::kAtomic &&
             earlier.value.name() == effect->value.name();
    });
    effects.push_back(std::move(*effect));
  }
  // `a && b` branches too, but an assignment of it says more.
  const auto is_boolean = [](const Effect& effect) {
    return effect.kind == Effect::Kind::kAssignment && effect.value.TypeName() == "bool";
  };
  if (std::ranges::any_of(effects, is_boolean))
    std::erase_if(effects, [](const Effect& effect) { return effect.kind == Effect::Kind::kCondition; });
  if (effects.empty() && last_result && !has_call &&
      (!replay.statements()[statement].resumes || !replay.code().has_lines())) {
    const CodeInstruction& code = replay.InstructionAt(*last_result);
    effects.push_back({Effect::Kind::kResult, *last_result,
                       Value::OfEvent(replay, fmt::format("%{}", code.recorded), *last_result)});
  }
  return effects;
}

std::optional<Value> ResultOf(const Replay& replay, CallId call) {
  const Call& ended = replay.calls()[call];
  if (call == 0 || ended.inlined_at != 0 || ended.end == replay.end()) return std::nullopt;
  if (replay.InstructionAt(ended.end).result == 0) return std::nullopt;
  return Value::OfEvent(replay, "", ended.end);
}

}  // namespace shaderlog::debugger
