#include "lib/debugger/divergence.h"

#include <algorithm>
#include <unordered_map>

#include "lib/debugger/effects.h"
#include "lib/debugger/frame.h"
#include "lib/record/tolerance.h"

namespace shaderlog::debugger {
namespace {

// Numbers the second replay's lines as the first's source does, so that an edit shifts nothing after it.
class LineMatcher {
 public:
  LineMatcher(const ShaderCode& first, const ShaderCode& second) : first_(first), second_(second) {}

  int64_t Match(std::string_view file, uint32_t line) {
    const auto [entry, is_new] = shifts_.try_emplace(file);
    if (is_new) entry->second = FindShift(file);
    return line + (line >= entry->second.from ? entry->second.by : 0);
  }

 private:
  struct Shift {
    uint32_t from = 0;
    int64_t by = 0;
  };

  // A file of another name can only be the first's own main file.
  Shift FindShift(std::string_view file) const {
    const auto& files = first_.map().text().files();
    auto other =
        std::ranges::find_if(files, [&](const auto& one) { return FileName(one.first) == FileName(file); });
    if (other == files.end())
      other = std::ranges::max_element(files, {}, [](const auto& one) { return one.second.size(); });
    const spirv::SourceText::Lines& own = second_.TextOf(file);
    if (other == files.end() || other->second.empty() || own.empty()) return {};
    const auto same_text = [](const auto& a, const auto& b) { return a.second == b.second; };
    const auto last_changed =
        std::mismatch(own.rbegin(), own.rend(), other->second.rbegin(), other->second.rend(), same_text)
            .first;
    return {last_changed == own.rend() ? 0 : last_changed->first + 1,
            int64_t{other->second.rbegin()->first} - own.rbegin()->first};
  }

  const ShaderCode& first_;
  const ShaderCode& second_;
  std::map<std::string_view, Shift> shifts_;
};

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

std::string ContextOf(const Replay& replay, Moment event, LineMatcher& lines) {
  std::string context;
  for (const Frame& frame : Frame::At(replay, event).Stack())
    context += fmt::format("{}<", lines.Match(frame.file(), frame.line()));
  for (RoundId round = replay.events()[event].round; round != 0; round = replay.rounds()[round].outer)
    context += fmt::format("#{}", replay.rounds()[round].number);
  return context;
}

// Lists the scalars that a replay assigns, in order. Only the last of each key counts.
std::vector<Assigned> ListAssigned(const Replay& replay, LineMatcher lines) {
  std::vector<Assigned> list;
  std::unordered_map<std::string, size_t> indices, stores;
  for (size_t statement = 0; statement < replay.statements().size(); ++statement) {
    for (const Effect& effect : EffectsOf(replay, statement)) {
      if (effect.kind == Effect::Kind::kResult) continue;
      const bool is_visible = IsVisible(replay, effect);
      const std::string context = is_visible ? "" : ContextOf(replay, effect.event, lines);
      for (const Value& scalar : effect.value.Scalars()) {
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

ReplayComparison Compare(const Replay& a, const Replay& b, Tolerance tolerance) {
  const std::vector<Assigned> in_a = ListAssigned(a, {a.code(), a.code()});
  const std::vector<Assigned> in_b = ListAssigned(b, {a.code(), b.code()});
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
