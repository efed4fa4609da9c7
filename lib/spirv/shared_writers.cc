#include "lib/spirv/shared_writers.h"

#include <algorithm>
#include <iterator>

#include "lib/spirv/write_batches.h"

namespace shaderlog::spirv {
namespace {

constexpr uint32_t kMaskBits = 32;

// The private variables in which one batch's writes wait: their operands, apart from constants, and a mask
// with a bit for each write that is pending.
class PendingWrites {
 public:
  PendingWrites(Editor& editor, std::span<const Write> writes)
      : editor_(editor), writes_(writes), mask_((writes.size() + kMaskBits - 1) / kMaskBits) {
    for (Id& word : mask_) word = editor.AddPrivate(editor.Uint());
    for (const Write& write : writes) {
      std::vector<Vector>& vectors = vectors_.emplace_back();
      for (auto left = static_cast<uint32_t>(KeptOf(write).size()); left != 0; left -= vectors.back().words) {
        const uint32_t words = std::min(left, 4U);
        const Id type = editor.Vector(editor.Uint(), words);
        vectors.push_back({editor.AddPrivate(type), type, words});
      }
    }
  }

  size_t size() const { return writes_.size(); }
  size_t mask_words() const { return mask_.size(); }

  // Emits code that takes the place of a write.
  void Keep(Builder& code, size_t write) const {
    Store(code, write, KeptOf(writes_[write]));
    Mark(code, write, code.Constant(1));
  }

  // Emits code that empties a callee's batch into this one, where its writes start at `first`.
  void Take(Builder& code, const PendingWrites& callee, size_t first) const {
    const std::vector<Id> mask = callee.LoadMask(code);
    for (uint32_t i = 0; i < callee.size(); ++i) {
      Store(code, first + i, callee.Load(code, i));
      const Id shifted =
          code.Uint(spv::OpShiftRightLogical, {mask[i / kMaskBits], code.Constant(i % kMaskBits)});
      Mark(code, first + i, code.Uint(spv::OpBitwiseAnd, {shifted, code.Constant(1)}));
    }
    callee.Clear(code);
  }

  std::vector<Id> LoadOperands(Builder& code, size_t write) const {
    const std::vector<Id> kept = Load(code, write);
    auto next = kept.begin();
    std::vector<Id> operands;
    for (const Id operand : writes_[write].operands())
      operands.push_back(IsKept(operand) ? *next++ : operand);
    return operands;
  }

  std::vector<Id> LoadMask(Builder& code) const {
    std::vector<Id> mask;
    for (const Id word : mask_) mask.push_back(code.Uint(spv::OpLoad, {word}));
    return mask;
  }

  void Clear(Builder& code) const {
    for (const Id word : mask_) code.Statement(spv::OpStore, {word, code.Constant(0)});
  }

 private:
  // Operands share vectors, since lavapipe compares each access to a variable with all the others.
  struct Vector {
    Id variable = 0;
    Id type = 0;
    uint32_t words = 0;
  };

  bool IsKept(Id operand) const { return !editor_.module().Constant(operand); }

  std::vector<Id> KeptOf(const Write& write) const {
    std::vector<Id> kept;
    std::ranges::copy_if(write.operands(), std::back_inserter(kept), [&](Id id) { return IsKept(id); });
    return kept;
  }

  void Store(Builder& code, size_t write, std::span<const Id> kept) const {
    for (const Vector& vector : vectors_[write]) {
      code.Statement(spv::OpStore, {vector.variable, code.FromBits(vector.type, kept.first(vector.words))});
      kept = kept.subspan(vector.words);
    }
  }

  std::vector<Id> Load(Builder& code, size_t write) const {
    std::vector<Id> kept;
    for (const Vector& vector : vectors_[write]) {
      const Id value = code.Value(spv::OpLoad, vector.type, {vector.variable});
      std::ranges::copy(code.Components(value, editor_.Uint(), vector.words), std::back_inserter(kept));
    }
    return kept;
  }

  // `is_pending` is 0 or 1.
  void Mark(Builder& code, size_t write, Id is_pending) const {
    const Id word = mask_[write / kMaskBits];
    const Id bit = code.Uint(spv::OpShiftLeftLogical, {is_pending, code.Constant(write % kMaskBits)});
    code.Statement(spv::OpStore, {word, code.Uint(spv::OpBitwiseOr, {code.Uint(spv::OpLoad, {word}), bit})});
  }

  Editor& editor_;
  std::span<const Write> writes_;
  std::vector<Id> mask_;
  std::vector<std::vector<Vector>> vectors_;  // By write.
};

// Generates `void Flush()`, which makes a batch's pending writes in order. All lanes take each write in the
// same round, so they share packets as they would at the site.
class FlushGenerator {
 public:
  FlushGenerator(Editor& editor, std::span<const Write> writes, const PendingWrites& pending)
      : writes_(writes), pending_(pending), code_(editor, {}) {}

  Id Generate(const std::deque<WriterFamily>& families) {
    std::vector<std::pair<const WriterFamily*, std::vector<Id>>> masks;
    std::vector<Id> are_due;
    for (const WriterFamily& family : families) {
      if (std::ranges::count(writes_, &family, &Write::family) == 0) continue;
      masks.emplace_back(&family, LoadDue(family));
      for (const Id word : masks.back().second) are_due.push_back(code_.Not(code_.IsZero(word)));
    }
    code_.If(code_.Any(are_due), [&] {
      code_.For(code_.Constant(static_cast<uint32_t>(writes_.size())), [&](Id write) {
        for (const auto& due : masks) code_.If(HasBit(due.second, write), [&] { Call(*due.first, write); });
      });
    });
    pending_.Clear(code_);
    return code_.Finish();
  }

 private:
  // Emits the mask of the family's pending writes, which is empty if they would write nothing.
  std::vector<Id> LoadDue(const WriterFamily& family) {
    std::vector<uint32_t> own(pending_.mask_words());
    for (size_t i = 0; i < writes_.size(); ++i) {
      if (writes_[i].family == &family) own[i / kMaskBits] |= 1U << (i % kMaskBits);
    }
    const Id may_write = family.may_write(code_);
    std::vector<Id> mask = pending_.LoadMask(code_);
    for (size_t i = 0; i < mask.size(); ++i) {
      const Id wanted = code_.Uint(spv::OpSelect, {may_write, code_.Constant(own[i]), code_.Constant(0)});
      mask[i] = code_.Uint(spv::OpBitwiseAnd, {mask[i], wanted});
    }
    return mask;
  }

  Id HasBit(const std::vector<Id>& mask, Id bit) {
    const Id word = code_.Pick(code_.Uint(spv::OpUDiv, {bit, code_.Constant(kMaskBits)}), mask);
    const Id place = code_.Uint(spv::OpUMod, {bit, code_.Constant(kMaskBits)});
    return code_.HasAny(code_.Uint(spv::OpShiftRightLogical, {word, place}), 1);
  }

  // Emits a call of the family's writer, with the operands of the write that has this number.
  void Call(const WriterFamily& family, Id write) {
    std::vector<std::vector<Id>> parameters;  // Each has a word for each write.
    std::vector<Id> counts(writes_.size());
    for (size_t i = 0; i < writes_.size(); ++i) {
      if (writes_[i].family != &family) continue;
      const std::vector<Id> operands = pending_.LoadOperands(code_, i);
      parameters.resize(std::max(parameters.size(), operands.size()), std::vector<Id>(writes_.size()));
      for (size_t j = 0; j < operands.size(); ++j) parameters[j][i] = operands[j];
      counts[i] = code_.Constant(static_cast<uint32_t>(writes_[i].words()));
    }
    const Id function =
        family.generate(parameters.size() - family.leading_parameters, WriterFamily::Width::kVariable);
    parameters.push_back(std::move(counts));
    std::vector<Id> picked;
    for (std::vector<Id>& words : parameters) picked.push_back(code_.Pick(write, std::move(words)));
    code_.Call(function, {}, picked);
  }

  std::span<const Write> writes_;
  const PendingWrites& pending_;
  FunctionBuilder code_;
};

void ShareWriters(Editor& editor, std::span<const WriteBatch> batches,
                  const std::deque<WriterFamily>& families) {
  std::map<size_t, PendingWrites> all_pending;  // By batch.
  for (size_t number = 0; number < batches.size(); ++number) {
    const WriteBatch& batch = batches[number];
    if (!batch.is_shared) continue;
    const PendingWrites& pending = all_pending.try_emplace(number, editor, batch.writes).first->second;
    Builder code(editor);
    size_t next = 0;
    for (const WriteBatch::Member& member : batch.members) {
      if (member.callee_batch) {
        const PendingWrites& callee = all_pending.at(*member.callee_batch);
        pending.Take(code, callee, next);
        editor.InsertAfter(member.call, code.Take());
        next += callee.size();
      } else {
        pending.Keep(code, next);
        editor.Replace(member.call, code.Take());
        ++next;
      }
    }
    if (!batch.end) continue;
    code.Call(FlushGenerator(editor, batch.writes, pending).Generate(families));
    editor.InsertBefore(*batch.end, code.Take());
  }
}

}  // namespace

Words FinishWithSharedWriters(Editor& editor, const PacketWriter& writer) {
  // This gives the entry point a caller, so that all its returns can share the end of one batch.
  editor.RunAtExit(FunctionBuilder(editor, {}).Finish());
  const Words draft = editor.Finish();
  const Module module(draft);
  const EntryPoint entry = EntryPoints(module).front();
  // The draft has every id that the writers know, so they can go on to generate functions in it.
  editor = Editor(module, entry);
  ShareWriters(editor, FindWriteBatches(module, entry, writer.families(), writer.target()),
               writer.families());
  return editor.Finish();
}

}  // namespace shaderlog::spirv
