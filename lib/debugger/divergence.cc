#include "lib/debugger/divergence.h"

#include <algorithm>
#include <unordered_map>

#include "lib/debugger/effects.h"
#include "lib/debugger/frame.h"
#include "lib/record/tolerance.h"

namespace shaderlog::debugger {
namespace {

constexpr size_t kMaxComparedScalars = 1 << 16;  // Of one assignment.

struct Assigned {
  std::string key;  // The same in both replays.
  Moment moment = 0;
  std::string name;
  Scalar value;
  bool is_visible = false;  // It leaves the invocation.
};

bool IsVisible(const Replay& replay, const Effect& effect) {
  const CodeInstruction& code = replay.InstructionAt(effect.event);
  if (code.accesses.empty()) return code.op() == spv::OpImageWrite;
  const uint32_t storage = replay.code().module().TypeOf(code.accesses.back().pointer)[1];
  return storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate;
}

std::string ContextOf(const Replay& replay, Moment event, LineMatcher* lines) {
  std::string context;
  for (const Frame& frame : Frame::At(replay, event).Stack())
    context += fmt::format("{}<", lines != nullptr ? lines->Match(frame.file(), frame.line()) : frame.line());
  for (RoundId round = replay.events()[event].round; round != 0; round = replay.rounds()[round].outer)
    context += fmt::format("#{}", replay.rounds()[round].number);
  return context;
}

// An atomic's value is what the memory held before. What it holds afterwards depends on the operands.
std::vector<Value> ScalarsOf(const Replay& replay, const Effect& effect) {
  std::vector<Value> scalars = effect.value.Scalars(kMaxComparedScalars);
  if (effect.kind != Effect::Kind::kAtomic) return scalars;
  const spirv::Instruction atomic = replay.InstructionAt(effect.event).instruction;
  const std::string operation = fmt::format("{} on {}", spirv::OpName(atomic.op()), effect.value.name());
  const auto add = [&](std::string_view role, size_t operand) {
    if (operand >= atomic.operand_count()) return;
    const Value value =
        Value::OfId(replay, fmt::format("the {} of {}", role, operation), atomic[operand], effect.event);
    std::ranges::move(value.Scalars(), std::back_inserter(scalars));
  };
  if (atomic.op() == spv::OpAtomicCompareExchange) {
    add("operand", 6);
    add("comparator", 7);
  } else {
    add("operand", 5);
  }
  return scalars;
}

// Lists the scalars that a replay assigns, in order. Only the last of each key counts.
std::vector<Assigned> ListAssigned(const Replay& replay, LineMatcher* lines) {
  std::vector<Assigned> list;
  std::unordered_map<std::string, size_t> indices, stores;
  for (size_t statement = 0; statement < replay.statements().size(); ++statement) {
    for (const Effect& effect : EffectsOf(replay, statement)) {
      if (effect.kind == Effect::Kind::kResult) continue;
      const bool is_visible = IsVisible(replay, effect);
      const std::string context = is_visible ? "" : ContextOf(replay, effect.event, lines);
      for (const Value& scalar : ScalarsOf(replay, effect)) {
        const std::optional<Scalar> value = scalar.Read().scalar;
        if (!value) continue;
        const std::string key =
            scalar.name() + ' ' + (is_visible ? std::to_string(stores[scalar.name()]++) : context);
        const auto [entry, is_new] = indices.try_emplace(key, list.size());
        if (is_new) list.push_back({key, effect.event, scalar.name(), *value, is_visible});
        list[entry->second].value = *value;
      }
    }
  }
  return list;
}

}  // namespace

ReplayComparison Compare(const Replay& a, const Replay& b, LineMatcher& lines, Tolerance tolerance) {
  const std::vector<Assigned> in_a = ListAssigned(a, nullptr);
  const std::vector<Assigned> in_b = ListAssigned(b, &lines);
  std::unordered_map<std::string_view, const Assigned*> unmatched;
  for (const Assigned& assigned : in_b) unmatched[assigned.key] = &assigned;

  ReplayComparison comparison;
  for (const Assigned& own : in_a) {
    const auto match = unmatched.extract(own.key);
    if (match) ++comparison.values;
    const bool differs = match ? !AreSameScalars(own.value, match.mapped()->value, tolerance)
                               : own.is_visible && b.ending() != Replay::Ending::kCutShort;
    if (!differs) continue;
    comparison.first = {
        0, own.moment, own.name, {TextOf(own.value), match ? TextOf(match.mapped()->value) : ""}};
    return comparison;
  }
  const auto extra = std::ranges::find_if(
      in_b, [&](const Assigned& one) { return one.is_visible && unmatched.contains(one.key); });
  if (extra != in_b.end() && a.ending() != Replay::Ending::kCutShort)
    comparison.first = {1, extra->moment, extra->name, {"", TextOf(extra->value)}};
  return comparison;
}

}  // namespace shaderlog::debugger
