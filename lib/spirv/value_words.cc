#include "lib/spirv/value_words.h"

#include <algorithm>

#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// A driver may otherwise cancel a widening against the narrowing that made its input, and so hide an
// overflow.
void KeepExact(Editor& editor, Id result) {
  constexpr auto kFloatControls2 = static_cast<spv::Capability>(6029);  // It forbids NoContraction.
  if (editor.module().HasCapability(kFloatControls2)) {
    editor.Decorate(result, spv::DecorationFPFastMathMode, {spv::FPFastMathModeMaskNone});
  } else {
    editor.Decorate(result, spv::DecorationNoContraction);
  }
}

}  // namespace

Widening::Widening(Editor& editor, ArgumentType narrow)
    : op(narrow.kind == ScalarKind::kFloat    ? spv::OpFConvert
         : narrow.kind == ScalarKind::kSigned ? spv::OpSConvert
                                              : spv::OpUConvert),
      scalar(narrow.kind == ScalarKind::kFloat ? editor.Float() : editor.Uint()),
      type(editor.Vector(scalar, narrow.components)) {}

std::vector<Id> EmitWords(Builder& code, Id value, Instruction type) {
  const ArgumentType argument = ArgumentTypeOf(code.editor().module(), type);
  Id scalar = argument.components == 1 ? type[0] : type[1];
  if (argument.bits < 32) {
    const Widening widening(code.editor(), argument);
    scalar = widening.scalar;
    value = code.Value(widening.op, widening.type, {value});
    if (argument.kind == ScalarKind::kFloat) KeepExact(code.editor(), value);
  }

  std::vector<Id> words;
  for (const Id component : code.Components(value, scalar, argument.components)) {
    if (argument.kind == ScalarKind::kBool) {
      words.push_back(code.Uint(spv::OpSelect, {component, code.Constant(1), code.Constant(0)}));
    } else {
      std::ranges::copy(code.BitsOf(component, scalar, argument.words_per_component()),
                        std::back_inserter(words));
    }
  }
  return words;
}

}  // namespace shaderlog::spirv
