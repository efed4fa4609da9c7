#include "lib/spirv/probes/findings.h"

#include "lib/base/assert.h"

namespace shaderlog::spirv {
namespace {

// The tag of every finding of which not even the site could be kept.
constexpr uint32_t kNamelessTag = 1U << 31;

Id Load(Builder& code, Id variable) { return code.Uint(spv::OpLoad, {variable}); }

Id Either(Builder& code, Id condition, Id yes, Id no) {
  return code.Uint(spv::OpSelect, {condition, yes, no});
}

Id OrZero(Builder& code, Id condition, Id word) { return Either(code, condition, word, code.Constant(0)); }

Id Sum(Builder& code, Id a, Id b) { return code.Uint(spv::OpIAdd, {a, b}); }

void StoreIf(Builder& code, Id condition, Id variable, Id word) {
  code.Statement(spv::OpStore, {variable, Either(code, condition, word, Load(code, variable))});
}

}  // namespace

void Findings::Note(Builder& code, Id is_found, Instruction instruction, SourceLine source, Message message) {
  SHADERLOG_ASSERT(!unconfirmed_);
  const std::vector<Id> words = message.words();
  const Id key = DeclareSite(level_, instruction, std::move(source), std::move(message));
  EmitKeep(code, NextLatch(words.size(), key), is_found, instruction, key, words);
}

Id Findings::NoteTentative(Builder& code, Id is_found, Instruction instruction, const SourceLine& source,
                           std::string_view headline, const Message& message) {
  SHADERLOG_ASSERT(unconfirmed_.has_value());
  const Id key = DeclareSite(level_, instruction, source, message);
  const bool has_info = unconfirmed_ == Unconfirmed::kInfo;
  const Id info_key = has_info ? DeclareSite(Level::kInfo, instruction, source, message) : 0;
  Message brief(code, message.names());
  brief.Text(headline).Text(", and is among the findings that had no room:");
  const Id headline_key = DeclareSite(level_, instruction, source, brief);

  const Latch& latch = NextLatch(message.words().size(), key);
  const Id was_empty = EmitKeep(code, latch, is_found, instruction, key, message.words());
  if (has_info) StoreIf(code, was_empty, latch.info_key, info_key);
  const Id is_own = code.Bool(spv::OpIEqual, {Load(code, latch.key), key});
  const Id is_unlatched = code.All(std::array{is_found, code.Not(is_own)});
  const Id otherwise = EmitUnlatchedTag(code, pools_[message.words().size()], is_unlatched, headline_key);
  return Either(code, is_own, code.Constant(latch.tag), otherwise);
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

// A latch starts with the key of its first site, so a compiler finds that constant if there is no second.
const Findings::Latch& Findings::NextLatch(size_t words, Id key) {
  Pool& pool = pools_[words];
  if (pool.latches.size() < kLatchesOfSize) {
    const Id uint = editor_.Uint();
    Latch& latch =
        pool.latches.emplace_back(Latch{.key = editor_.AddVariable(spv::StorageClassPrivate, uint, key),
                                        .findings = editor_.AddPrivate(uint),
                                        .times = editor_.AddPrivate(uint)});
    while (latch.words.size() < words) latch.words.push_back(editor_.AddPrivate(uint));
    if (unconfirmed_ == Unconfirmed::kInfo) latch.info_key = editor_.AddPrivate(uint);
    if (unconfirmed_) latch.tag = NewTag();
  }
  return pool.latches[pool.sites++ % kLatchesOfSize];
}

// Returns whether the latch was empty.
Id Findings::EmitKeep(Builder& code, const Latch& latch, Id is_found, Instruction instruction, Id key,
                      std::span<const Id> words) {
  if (!repetition_) repetition_.emplace(editor_);
  const Id findings = Load(code, latch.findings);
  const Id is_empty = code.IsZero(findings);
  StoreIf(code, is_empty, latch.key, key);
  for (size_t i = 0; i < words.size(); ++i) StoreIf(code, is_empty, latch.words[i], words[i]);
  const Id count = OrZero(code, is_found, code.Constant(1));
  code.Statement(spv::OpStore, {latch.findings, Sum(code, findings, count)});
  if (repetition_->MayRepeat(instruction))
    code.AddTo(latch.times, OrZero(code, code.Bool(spv::OpIEqual, {Load(code, latch.key), key}), count));
  return is_empty;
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

FindingLog::Record Findings::EmitRecordOf(Builder& code, const Latch& latch) {
  const Id is_found = code.Not(code.IsZero(Load(code, latch.findings)));
  FindingLog::Record record{check_, is_found, is_found, {Load(code, latch.key)}};
  for (const Id variable : latch.words) record.packet.push_back(Load(code, variable));
  const Id counted = Load(code, latch.times);
  record.packet.push_back(Either(code, code.IsZero(counted), code.Constant(1), counted));
  if (!unconfirmed_) return record;
  record.has_level = code.All(std::array{is_found, EmitIsConfirmed(code, latch.tag)});
  if (unconfirmed_ == Unconfirmed::kInfo) {
    record.packet[0] = Either(code, record.has_level, record.packet[0], Load(code, latch.info_key));
  } else {
    record.is_found = record.has_level;
  }
  return record;
}

// Tentative findings that had no room count only once one of them is confirmed, and that one is then named.
FindingLog::Record Findings::EmitRecordOfUnlatched(FindingLog& log, Id count) {
  Builder& code = log.code();
  Id key = log.NoRoomKey(check_);
  if (unconfirmed_) {
    uint32_t tags = kNamelessTag;
    for (const auto& [words, pool] : pools_) {
      if (pool.sites <= kLatchesOfSize) continue;
      tags |= pool.unlatched_tag;
      const Id kept = Load(code, pool.unlatched);
      const Id is_named =
          code.All(std::array{EmitIsConfirmed(code, pool.unlatched_tag), code.Not(code.IsZero(kept))});
      key = Either(code, is_named, code.Uint(spv::OpISub, {kept, code.Constant(1)}), key);
    }
    count = OrZero(code, EmitIsConfirmed(code, tags), count);
  }
  const Id is_found = code.Not(code.IsZero(count));
  return {check_, is_found, is_found, {key, count}};
}

void Findings::LogAtExit() {
  if (pools_.empty()) return;
  FindingLog& log = logger_.FindingLogOf(level_);
  Builder& code = log.code();
  const Id none = code.Constant(0);
  Id unlatched = none;  // Counts the findings that the latches turned away.
  for (const auto& [words, pool] : pools_) {
    for (const Latch& latch : pool.latches) {
      FindingLog::Record record = EmitRecordOf(code, latch);
      if (pool.sites > kLatchesOfSize) {
        const Id findings = Load(code, latch.findings);
        const Id others = code.Uint(spv::OpISub, {findings, record.packet.back()});
        unlatched = Sum(code, unlatched, OrZero(code, code.Not(code.IsZero(findings)), others));
      }
      log.Add(std::move(record));
    }
  }
  if (unlatched != none) log.AddCount(EmitRecordOfUnlatched(log, unlatched));
}

}  // namespace shaderlog::spirv
