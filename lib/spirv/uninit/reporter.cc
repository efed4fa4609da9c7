#include "lib/spirv/uninit/reporter.h"

#include <algorithm>
#include <array>

#include "lib/spirv/uninit/shadow.h"

namespace shaderlog::spirv::uninit {
namespace {

constexpr uint32_t kMaxUses = (kHarmless >> kIndexBits) - 2;  // Neither kUnset nor kSet is a label.
constexpr uint32_t kMaxIndices = 2;

Id UseOf(Builder& code, Id label) {
  return code.Uint(spv::OpShiftRightLogical, {label, code.Constant(kIndexBits)});
}

Id LowBits(Builder& code, Id word, uint32_t bits) {
  return code.Uint(spv::OpBitwiseAnd, {word, code.Constant((1U << bits) - 1)});
}

}  // namespace

Id Reporter::Label(Builder& code, Level level, const SourceLine& source, std::string format,
                   std::span<const Id> indices) {
  Use use{level, source, std::move(format), static_cast<uint32_t>(indices.size())};
  const auto key_of = [](const Use& of) {
    return std::tuple(of.level, of.source.file, of.source.line, of.format);
  };
  if (uses_.size() + 3 >= kMaxUses && !numbers_.contains(key_of(use))) {  // It leaves one for each level.
    use = {level, {}, "uninitialized read at one of many places"};
    indices = {};
  }
  const auto [entry, is_new] = numbers_.try_emplace(key_of(use), uses_.size() + 1);
  if (is_new) uses_.push_back(std::move(use));
  Id label = code.Constant(entry->second << kIndexBits | (level == Level::kInfo ? kHarmless : 0));
  for (size_t i = 0; i < indices.size(); ++i) {
    const auto bits = static_cast<uint32_t>(kIndexBits / indices.size());
    const Id field = code.Uint(spv::OpShiftLeftLogical, {LowBits(code, indices[i], bits),
                                                         code.Constant(static_cast<uint32_t>(i) * bits)});
    label = code.Uint(spv::OpBitwiseOr, {label, field});
  }
  return label;
}

void Reporter::NoteEffect(Builder& code, Id label, uint32_t line, std::optional<Id> logged_line) {
  if (line == 0 || line != last_line_) ++lines_;
  last_line_ = line;
  has_lines_ |= line != 0;
  if (latches_.size() < std::min(lines_, kLatches)) latches_.push_back(NewLatch());
  code.Call(latches_[(lines_ - 1) % kLatches].function, {label, logged_line.value_or(code.Constant(line))});
}

Reporter::Latch Reporter::NewLatch() {
  const Id uint = editor_.Uint();
  Latch latch{editor_.AddVariable(spv::StorageClassPrivate, uint, editor_.Constant(kSet)),
              editor_.AddPrivate(uint), editor_.AddPrivate(uint)};
  FunctionBuilder code(editor_, std::array{uint, uint});
  const Id use = UseOf(code, code.parameters()[0]);
  const Id kept = UseOf(code, code.Uint(spv::OpLoad, {latch.label}));
  const Id is_less = code.Bool(spv::OpULessThan, {use, kept});
  const Id one = code.Constant(1);
  code.AddTo(latch.times,
             code.Uint(spv::OpSelect, {code.Bool(spv::OpIEqual, {use, kept}), one, code.Constant(0)}));
  for (const auto& [variable, value] : {std::pair{latch.label, code.parameters()[0]},
                                        {latch.line, code.parameters()[1]},
                                        {latch.times, one}}) {
    code.Statement(spv::OpStore, {variable, code.Uint(spv::OpSelect,
                                                      {is_less, value, code.Uint(spv::OpLoad, {variable})})});
  }
  latch.function = code.Finish();
  return latch;
}

// Declares the sites. Emits 4 * the key of a label's site + 1 + its number of indices, or 0 for no label.
Id Reporter::EmitSiteOf(Builder& code, Id label) {
  const Id own = UseOf(code, label);
  Id site = code.Constant(0);
  const auto add = [&](uint32_t number, const Use& use, Level level, std::string_view more) {
    const PrintfFormat format(
        fmt::format("{}{}:{} times=%r", use.format, more, has_lines_ ? " reaches_line=%r" : ""),
        std::vector<ArgumentType>(use.indices + (has_lines_ ? 2 : 1)));
    const uint32_t key =
        logger_.Declare({{.level = level, .source = use.source, .format = format, .detail = Check::kUninit}});
    site = code.Uint(spv::OpSelect, {Is(code, own, number), code.Constant(key * 4 + 1 + use.indices), site});
  };
  for (uint32_t number = 1; number <= uses_.size(); ++number) {
    const Use& use = uses_[number - 1];
    const uint32_t harmless = number | kHarmless >> kIndexBits;
    add(use.level == Level::kInfo ? harmless : number, use, use.level, "");
    if (use.level == Level::kError && expects_harmless_)
      add(harmless, use, Level::kInfo, ", multiplied by zero, which hides all but a NaN or an infinity");
  }
  return site;
}

// Generates `void Log(uint label, uint line, uint times)`.
Id Reporter::GenerateLog(CompactPacketWriter& writer) {
  FunctionBuilder code(editor_, std::vector<Id>(3, editor_.Uint()));
  const Id label = code.parameters()[0];
  const Id site = EmitSiteOf(code, label);
  for (uint32_t indices = 0; indices <= kMaxIndices; ++indices) {
    if (std::ranges::count(uses_, indices, &Use::indices) == 0) continue;
    code.If(Is(code, LowBits(code, site, 2), 1 + indices), [&] {
      std::vector<Id> words;
      for (uint32_t i = 0; i < indices; ++i) {
        const uint32_t bits = kIndexBits / indices;
        words.push_back(
            LowBits(code, code.Uint(spv::OpShiftRightLogical, {label, code.Constant(i * bits)}), bits));
      }
      if (has_lines_) words.push_back(code.parameters()[1]);
      words.push_back(code.parameters()[2]);
      writer.EmitPacket(code, code.Uint(spv::OpShiftRightLogical, {site, code.Constant(2)}), 1, words);
    });
  }
  return code.Finish();
}

// One copy of the logging code serves all latches, in a loop.
Id Reporter::GenerateLogOfLatches(CompactPacketWriter& writer) {
  const Id log = GenerateLog(writer);
  FunctionBuilder code(editor_, {});
  std::vector<Id> state;
  for (const Latch& latch : latches_) {
    for (const Id variable : {latch.label, latch.line, latch.times})
      state.push_back(code.Uint(spv::OpLoad, {variable}));
  }
  // Each round logs the first latch together with any others that have its use, and moves the rest up.
  const auto log_first = [&](std::span<const Id> words) {
    const Id use = UseOf(code, words[0]), set = code.Constant(kSet), zero = code.Constant(0);
    Id times = words[2];
    std::vector<Id> next;
    for (size_t at = 3; at < words.size(); at += 3) {
      const Id is_same = code.Bool(spv::OpIEqual, {UseOf(code, words[at]), use});
      times = code.Uint(spv::OpIAdd, {times, code.Uint(spv::OpSelect, {is_same, words[at + 2], zero})});
      next.insert(next.end(),
                  {code.Uint(spv::OpSelect, {is_same, set, words[at]}), words[at + 1], words[at + 2]});
    }
    next.insert(next.end(), {set, zero, zero});
    code.Call(log, {words[0], words[1], times});
    return next;
  };
  if (latches_.size() == 1) {
    code.Call(log, {}, state);
  } else {
    code.Repeat(static_cast<uint32_t>(latches_.size()), state, log_first);
  }
  return code.Finish();
}

void Reporter::LogAtExit() {
  if (latches_.empty()) return;
  FindingLog& log = logger_.FindingLogOf(Level::kError);
  Builder& code = log.code();
  Id least = code.Constant(kSet);
  for (const Latch& latch : latches_) least = Least(code, least, code.Uint(spv::OpLoad, {latch.label}));
  const Id is_found = code.Not(Is(code, least, kSet));
  log.AddCall(is_found, GenerateLogOfLatches(log.writer()));
}

}  // namespace shaderlog::spirv::uninit
