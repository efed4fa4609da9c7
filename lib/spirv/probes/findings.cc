#include "lib/spirv/probes/findings.h"

#include <algorithm>

namespace shaderlog::spirv {
namespace {

Id Load(Builder& code, Id variable) { return code.Uint(spv::OpLoad, {variable}); }

void CountIf(Builder& code, Id condition, Id counter) {
  code.AddTo(counter, code.Uint(spv::OpSelect, {condition, code.Constant(1), code.Constant(0)}));
}

}  // namespace

void Findings::Note(Builder& code, Id is_found, Instruction instruction, SourceLine source, Message message) {
  const std::vector<Id> words = message.words();
  if (words.size() >= logger_.max_argument_words()) Fail("its operands are too large for a record");
  message.Text(" times=").Word(0);
  const std::optional<Id> result = ValueOf(editor_.module(), instruction);
  if (source.line == 0 && result) message.Text(fmt::format(" (at %{})", *result));
  const uint32_t key = logger_.Declare(
      {{.level = level_, .source = std::move(source), .format = message.Format(), .detail = check_}});

  Pool& pool = pools_[words.size()];
  if (pool.latches.size() < kLatchesOfSize) pool.latches.push_back(NewLatch(words.size()));
  const Latch& latch = pool.latches[pool.sites % kLatchesOfSize];
  ++pool.sites;
  code.Call(latch.function, {is_found, code.Constant(key)}, words);
}

Findings::Latch Findings::NewLatch(size_t words) {
  const Id uint = editor_.Uint();
  if (overflow_count_ == 0) overflow_count_ = editor_.AddPrivate(uint);
  Latch latch{editor_.AddPrivate(uint)};
  while (latch.words.size() <= words) latch.words.push_back(editor_.AddPrivate(uint));
  const Id times = latch.words.back();

  std::vector<Id> parameter_types(2 + words, uint);
  parameter_types[0] = editor_.Bool();
  FunctionBuilder code(editor_, parameter_types);
  const Id is_found = code.parameters()[0];
  const Id key = code.parameters()[1];
  const Id is_first = code.All(std::array{is_found, code.IsZero(Load(code, times))});
  const auto keep_first = [&](Id variable, Id value) {
    code.Statement(spv::OpStore,
                   {variable, code.Uint(spv::OpSelect, {is_first, value, Load(code, variable)})});
  };
  keep_first(latch.key, key);
  for (size_t i = 0; i < words; ++i) keep_first(latch.words[i], code.parameters()[2 + i]);
  const Id is_own = code.Bool(spv::OpIEqual, {Load(code, latch.key), key});
  CountIf(code, code.All(std::array{is_found, is_own}), times);
  CountIf(code, code.All(std::array{is_found, code.Not(is_own)}), overflow_count_);
  latch.function = code.Finish();
  return latch;
}

void Findings::LogAtExit() {
  if (pools_.empty()) return;
  FunctionBuilder code(editor_, {});
  struct Record {
    Id key;
    std::vector<Id> words;
  };
  std::vector<Record> records;
  std::vector<Id> are_found;
  const auto add = [&](Id key, std::span<const Id> variables) {
    Record& record = records.emplace_back(Record{key});
    for (const Id variable : variables) record.words.push_back(Load(code, variable));
    are_found.push_back(code.Not(code.IsZero(record.words.back())));
  };
  for (const auto& [words, pool] : pools_) {
    for (const Latch& latch : pool.latches) add(Load(code, latch.key), latch.words);
  }
  if (std::ranges::any_of(pools_, [](const auto& pool) { return pool.second.sites > kLatchesOfSize; })) {
    const PrintfFormat format(
        "other findings had no room, and show once those of this invocation are mended: times=%r",
        std::array{ArgumentType{}});
    add(code.Constant(logger_.Declare({{.level = level_, .format = format, .detail = check_}})),
        std::array{overflow_count_});
  }

  CompactPacketWriter& writer = logger_.NewCompactWriter(level_);
  code.If(code.Any(are_found), [&] {
    writer.EmitOpening(code);
    for (size_t i = 0; i < records.size(); ++i)
      code.If(are_found[i], [&] { writer.EmitPacket(code, records[i].key, 1, records[i].words); });
  });
  editor_.RunAtExit(code.Finish());
}

}  // namespace shaderlog::spirv
