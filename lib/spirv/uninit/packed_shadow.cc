#include "lib/spirv/uninit/packed_shadow.h"

#include <array>

#include "lib/spirv/uninit/shadow.h"

namespace shaderlog::spirv::uninit {
namespace {

constexpr uint32_t kSetBit = 1, kLabelBit = 2;
constexpr uint32_t kLabelWord = 0;  // It holds the label's complement, so that it starts as kSet.

}  // namespace

PackedShadow::PackedShadow(Editor& editor, spv::StorageClass storage, Id words, Id has_room)
    : editor_(editor),
      storage_(storage),
      words_(words),
      has_room_(has_room),
      type_(editor.Type(spv::OpTypeArray, {editor.Uint(), words})),
      variable_(editor.AddVariable(storage, type_)) {}

std::vector<Id> PackedShadow::Load(Builder& code, Run run, uint32_t count, bool may_have_label) {
  const Position position = PositionOf(code, run);
  Id bits = code.Uint(spv::OpShiftRightLogical, {Read(code, position.word), position.shift});
  bits = code.Uint(spv::OpSelect, {run.is_inside, bits, code.Constant(kSet)});
  const Id label = may_have_label ? code.Uint(spv::OpNot, {Read(code, code.Constant(kLabelWord))}) : 0;
  std::vector<Id> shadows;
  for (uint32_t i = 0; i < count; ++i) {
    Id unset = code.Constant(kUnset);
    if (may_have_label)
      unset = code.Uint(spv::OpSelect, {code.HasAny(bits, kLabelBit << 2 * i), label, unset});
    shadows.push_back(
        code.Uint(spv::OpSelect, {code.HasAny(bits, kSetBit << 2 * i), code.Constant(kSet), unset}));
  }
  return shadows;
}

void PackedShadow::Store(Builder& code, Run run, std::span<const Id> shadows) {
  const Id zero = code.Constant(0), set = code.Constant(kSet);
  uint32_t set_bits = 0;
  Id cleared = zero, labelled = zero, label = set;
  for (uint32_t i = 0; i < shadows.size(); ++i) {
    set_bits |= kSetBit << 2 * i;
    if (shadows[i] == set) continue;
    const auto unless_set = [&](Id shadow, uint32_t bits) {
      return code.Uint(spv::OpSelect, {Is(code, shadow, kSet), zero, code.Constant(bits << 2 * i)});
    };
    const Id own_label = code.Uint(spv::OpSelect, {Is(code, shadows[i], kUnset), set, shadows[i]});
    cleared = code.Uint(spv::OpBitwiseOr, {cleared, unless_set(shadows[i], kSetBit | kLabelBit)});
    labelled = code.Uint(spv::OpBitwiseOr, {labelled, unless_set(own_label, kLabelBit)});
    label = Least(code, label, own_label);
  }
  const Position position = PositionOf(code, run);
  Id bits = code.Constant(set_bits);
  if (cleared != zero) {
    bits = code.Uint(spv::OpBitwiseAnd, {bits, code.Uint(spv::OpNot, {cleared})});
    cleared = Placed(code, run, position, cleared);
    Unset(code, position.word, cleared, Placed(code, run, position, labelled), label);
  }
  Set(code, position.word, Placed(code, run, position, bits));
}

void PackedShadow::Mark(Builder& code, Run run, Id label) {
  const Position position = PositionOf(code, run);
  const Id zero = code.Constant(0);
  const Id bit = code.Uint(spv::OpSelect, {Is(code, label, kSet), zero, code.Constant(kLabelBit)});
  Unset(code, position.word, zero, Placed(code, run, position, bit), label);
}

void PackedShadow::Reset(Builder& code) const {
  code.Statement(spv::OpStore, {variable_, editor_.Null(type_)});
}

void PackedShadow::ResetTogether(Builder& code, Id invocation, Id invocations) const {
  FunctionBuilder loop(editor_, std::array{editor_.Uint(), editor_.Uint()});
  IfRoom(loop, [&] {
    const Id before = editor_.NewId(), header = editor_.NewId(), body = editor_.NewId(),
             merge = editor_.NewId();
    const Id next = editor_.NewId();
    const auto enter = [&](Id label) {
      loop.Statement(spv::OpBranch, {label});
      loop.Statement(spv::OpLabel, {label});
    };
    enter(before);
    enter(header);
    const Id word = loop.Uint(spv::OpPhi, {loop.parameters()[0], before, next, body});
    const Id goes_on = loop.Bool(spv::OpULessThan, {word, words_});
    loop.Statement(spv::OpLoopMerge, {merge, body, spv::LoopControlMaskNone});
    loop.Statement(spv::OpBranchConditional, {goes_on, body, merge});
    loop.Statement(spv::OpLabel, {body});
    loop.Statement(spv::OpAtomicStore, {PointerTo(loop, word), loop.Constant(spv::ScopeWorkgroup),
                                        loop.Constant(spv::MemorySemanticsMaskNone), loop.Constant(0)});
    loop.Statement(spv::OpIAdd, {editor_.Uint(), next, word, loop.parameters()[1]});
    loop.Statement(spv::OpBranch, {header});
    loop.Statement(spv::OpLabel, {merge});
  });
  code.Call(loop.Finish(), {invocation, invocations});
}

PackedShadow::Position PackedShadow::PositionOf(Builder& code, Run run) {
  const Id size = code.Constant(kScalarsInWord);
  return {code.Uint(spv::OpIAdd, {code.Uint(spv::OpUDiv, {run.first, size}), code.Constant(kLabelWord + 1)}),
          code.Uint(spv::OpIMul, {code.Uint(spv::OpUMod, {run.first, size}), code.Constant(2)})};
}

Id PackedShadow::Placed(Builder& code, Run run, Position position, Id bits) {
  return code.Uint(spv::OpSelect, {run.is_inside, code.Uint(spv::OpShiftLeftLogical, {bits, position.shift}),
                                   code.Constant(0)});
}

Id PackedShadow::PointerTo(Builder& code, Id word) const {
  return code.Value(spv::OpAccessChain, editor_.Pointer(storage_, editor_.Uint()), {variable_, word});
}

void PackedShadow::Update(Builder& code, spv::Op atomic, Id word, Id operand) const {
  const Id pointer = PointerTo(code, word);
  if (storage_ == spv::StorageClassWorkgroup) {
    code.Uint(atomic, {pointer, code.Constant(spv::ScopeWorkgroup),
                       code.Constant(spv::MemorySemanticsMaskNone), operand});
    return;
  }
  const Id old = code.Uint(spv::OpLoad, {pointer});
  const Id updated =
      atomic == spv::OpAtomicUMax
          ? code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {old, operand}), operand, old})
          : code.Uint(atomic == spv::OpAtomicOr ? spv::OpBitwiseOr : spv::OpBitwiseAnd, {old, operand});
  code.Statement(spv::OpStore, {pointer, updated});
}

void PackedShadow::IfRoom(FunctionBuilder& code, const std::function<void()>& then) const {
  if (has_room_ == 0) return then();
  code.If(has_room_, then);
}

Id PackedShadow::Read(Builder& code, Id word) {
  if (read_ == 0) {
    FunctionBuilder body(editor_, std::array{editor_.Uint()}, editor_.Uint());
    const auto load = [&] {
      const Id pointer = PointerTo(body, body.parameters()[0]);
      if (storage_ != spv::StorageClassWorkgroup) return body.Uint(spv::OpLoad, {pointer});
      return body.Uint(spv::OpAtomicLoad, {pointer, body.Constant(spv::ScopeWorkgroup),
                                           body.Constant(spv::MemorySemanticsMaskNone)});
    };
    read_ = body.Finish(has_room_ == 0 ? load() : body.Choose(has_room_, load, body.Constant(kSet)));
  }
  return code.Uint(spv::OpFunctionCall, {read_, word});
}

void PackedShadow::Set(Builder& code, Id word, Id bits) {
  if (set_ == 0) {
    FunctionBuilder body(editor_, std::vector<Id>(2, editor_.Uint()));
    IfRoom(body, [&] { Update(body, spv::OpAtomicOr, body.parameters()[0], body.parameters()[1]); });
    set_ = body.Finish();
  }
  code.Call(set_, {word, bits});
}

void PackedShadow::Unset(Builder& code, Id word, Id cleared, Id labelled, Id label) {
  if (unset_ == 0) {
    FunctionBuilder body(editor_, std::vector<Id>(4, editor_.Uint()));
    const std::span<const Id> in = body.parameters();
    IfRoom(body, [&] {
      body.If(body.Not(body.IsZero(body.Uint(spv::OpBitwiseOr, {in[1], in[2]}))), [&] {
        const Id complement = body.Uint(spv::OpNot, {in[3]});
        Update(body, spv::OpAtomicUMax, body.Constant(kLabelWord), complement);
        Update(body, spv::OpAtomicAnd, in[0], body.Uint(spv::OpNot, {in[1]}));
        Update(body, spv::OpAtomicOr, in[0], in[2]);
      });
    });
    unset_ = body.Finish();
  }
  code.Call(unset_, {word, cleared, labelled, label});
}

}  // namespace shaderlog::spirv::uninit
