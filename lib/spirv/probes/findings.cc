#include "lib/spirv/probes/findings.h"

#include <algorithm>

#include "lib/base/assert.h"

namespace shaderlog::spirv {
namespace {

// The tag of every finding of which not even the site could be kept.
constexpr uint32_t kNamelessTag = 1U << 31;

Id Load(Builder& code, Id variable) { return code.Uint(spv::OpLoad, {variable}); }

void CountIf(Builder& code, Id condition, Id counter) {
  code.AddTo(counter, code.Uint(spv::OpSelect, {condition, code.Constant(1), code.Constant(0)}));
}

}  // namespace

void Findings::Note(Builder& code, Id is_found, Instruction instruction, SourceLine source, Message message) {
  SHADERLOG_ASSERT(!unconfirmed_);
  const std::vector<Id> words = message.words();
  const Id key = DeclareSite(level_, instruction, std::move(source), std::move(message));
  code.Call(NextLatch(words.size()).function, {is_found, key}, words);
}

Id Findings::NoteTentative(Builder& code, Id is_found, Instruction instruction, const SourceLine& source,
                           std::string_view headline, const Message& message) {
  SHADERLOG_ASSERT(unconfirmed_.has_value());
  const Id key = DeclareSite(level_, instruction, source, message);
  std::vector<Id> arguments = message.words();
  arguments.push_back(
      unconfirmed_ == Unconfirmed::kInfo ? DeclareSite(Level::kInfo, instruction, source, message) : key);
  Message brief(code, message.names());
  brief.Text(headline).Text(", and is among the findings that had no room:");
  arguments.push_back(DeclareSite(level_, instruction, source, brief));
  const Id function = NextLatch(message.words().size()).function;
  return code.Value(spv::OpFunctionCall, editor_.Uint(), {function, is_found, key}, arguments);
}

void Findings::Confirm(Builder& code, Id tags) {
  if (confirmed_ == 0) confirmed_ = editor_.AddPrivate(editor_.Uint());
  code.Statement(spv::OpStore, {confirmed_, code.Uint(spv::OpBitwiseOr, {Load(code, confirmed_), tags})});
}

// Returns the site's key, as a constant.
Id Findings::DeclareSite(Level level, Instruction instruction, SourceLine source, Message message) {
  if (message.words().size() >= logger_.max_argument_words()) Fail("its operands are too large for a record");
  message.Text(" times=").Word(0);
  const std::optional<Id> result = ValueOf(editor_.module(), instruction);
  if (source.line == 0 && result) message.Text(fmt::format(" (at %{})", *result));
  return editor_.Constant(logger_.Declare(
      {{.level = level, .source = std::move(source), .format = message.Format(), .detail = check_}}));
}

const Findings::Latch& Findings::NextLatch(size_t words) {
  Pool& pool = pools_[words];
  if (pool.latches.size() < kLatchesOfSize) pool.latches.push_back(NewLatch(words, pool));
  return pool.latches[pool.sites++ % kLatchesOfSize];
}

Findings::Latch Findings::NewLatch(size_t words, Pool& pool) {
  const Id uint = editor_.Uint();
  if (overflow_count_ == 0) overflow_count_ = editor_.AddPrivate(uint);
  Latch latch{editor_.AddPrivate(uint)};
  while (latch.words.size() <= words) latch.words.push_back(editor_.AddPrivate(uint));
  const Id times = latch.words.back();

  std::vector<Id> parameter_types(words + (unconfirmed_ ? 4 : 2), uint);
  parameter_types[0] = editor_.Bool();
  FunctionBuilder code(editor_, parameter_types, unconfirmed_ ? uint : editor_.Void());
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
  const Id is_unlatched = code.All(std::array{is_found, code.Not(is_own)});
  CountIf(code, is_unlatched, overflow_count_);
  if (!unconfirmed_) {
    latch.function = code.Finish();
    return latch;
  }

  if (unconfirmed_ == Unconfirmed::kInfo) {
    latch.info_key = editor_.AddPrivate(uint);
    keep_first(latch.info_key, code.parameters()[2 + words]);
  }
  latch.tag = NewTag();
  const Id otherwise = EmitUnlatchedTag(code, pool, is_unlatched, code.parameters().back());
  latch.function = code.Finish(code.Uint(spv::OpSelect, {is_own, code.Constant(latch.tag), otherwise}));
  return latch;
}

Id Findings::EmitUnlatchedTag(Builder& code, Pool& pool, Id is_unlatched, Id headline_key) {
  if (pool.unlatched == 0) {
    pool.unlatched = editor_.AddPrivate(editor_.Uint());
    pool.unlatched_tag = NewTag();
  }
  const Id own = code.Uint(spv::OpIAdd, {headline_key, code.Constant(1)});
  const Id old = Load(code, pool.unlatched);
  const Id kept = code.Uint(spv::OpSelect, {code.All(std::array{is_unlatched, code.IsZero(old)}), own, old});
  code.Statement(spv::OpStore, {pool.unlatched, kept});
  return code.Uint(spv::OpSelect, {code.Bool(spv::OpIEqual, {kept, own}), code.Constant(pool.unlatched_tag),
                                   code.Constant(kNamelessTag)});
}

// Past six pools, latches share tags. One finding can then confirm another of the same invocation.
uint32_t Findings::NewTag() { return 1U << (tags_++ % 31); }

Id Findings::EmitIsConfirmed(Builder& code, uint32_t tag) {
  return code.HasAny(confirmed_ == 0 ? code.Constant(0) : Load(code, confirmed_), tag);
}

Findings::Record Findings::EmitRecordOf(Builder& code, const Latch& latch) {
  Record record{.key = Load(code, latch.key)};
  for (const Id variable : latch.words) record.words.push_back(Load(code, variable));
  record.is_found = code.Not(code.IsZero(record.words.back()));
  if (!unconfirmed_) return record;
  const Id is_confirmed = EmitIsConfirmed(code, latch.tag);
  if (unconfirmed_ == Unconfirmed::kInfo) {
    record.key = code.Uint(spv::OpSelect, {is_confirmed, record.key, Load(code, latch.info_key)});
  } else {
    record.is_found = code.All(std::array{record.is_found, is_confirmed});
  }
  return record;
}

Findings::Record Findings::EmitRecordOfUnlatched(Builder& code) {
  const PrintfFormat format(
      "other findings had no room, and show once those of this invocation are mended: times=%r",
      std::array{ArgumentType{}});
  Record record{
      .key = code.Constant(logger_.Declare({{.level = level_, .format = format, .detail = check_}})),
      .words = {Load(code, overflow_count_)}};
  record.is_found = code.Not(code.IsZero(record.words.back()));
  if (!unconfirmed_) return record;
  uint32_t tags = kNamelessTag;
  for (const auto& [words, pool] : pools_) {
    if (pool.sites <= kLatchesOfSize) continue;
    tags |= pool.unlatched_tag;
    const Id kept = Load(code, pool.unlatched);
    const Id is_named =
        code.All(std::array{EmitIsConfirmed(code, pool.unlatched_tag), code.Not(code.IsZero(kept))});
    record.key =
        code.Uint(spv::OpSelect, {is_named, code.Uint(spv::OpISub, {kept, code.Constant(1)}), record.key});
  }
  record.is_found = code.All(std::array{record.is_found, EmitIsConfirmed(code, tags)});
  return record;
}

void Findings::LogAtExit() {
  if (pools_.empty()) return;
  FunctionBuilder code(editor_, {});
  std::vector<Record> records;
  for (const auto& [words, pool] : pools_) {
    for (const Latch& latch : pool.latches) records.push_back(EmitRecordOf(code, latch));
  }
  if (std::ranges::any_of(pools_, [](const auto& pool) { return pool.second.sites > kLatchesOfSize; }))
    records.push_back(EmitRecordOfUnlatched(code));
  std::vector<Id> are_found(records.size());
  std::ranges::transform(records, are_found.begin(), &Record::is_found);

  CompactPacketWriter& writer = logger_.NewCompactWriter(level_);
  code.If(code.Any(are_found), [&] {
    writer.EmitOpening(code);
    for (const Record& record : records)
      code.If(record.is_found, [&] { writer.EmitPacket(code, record.key, 1, record.words); });
  });
  editor_.RunAtExit(code.Finish());
}

}  // namespace shaderlog::spirv
