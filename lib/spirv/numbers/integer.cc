#include "lib/spirv/numbers/integer.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "lib/base/error.h"
#include "lib/spirv/probes/operations.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv::numbers {
namespace {

bool IsInteger(ArgumentType type) {
  return type.kind == ScalarKind::kSigned || type.kind == ScalarKind::kUnsigned;
}

// SwiftShader folds the conversion of a constant by its type's signedness, so the word is cast first.
Id EmitSignedToFloat(Builder& code, Id word) {
  const Id cast = code.Value(spv::OpBitcast, code.editor().Type(spv::OpTypeInt, {32, 1}), {word});
  return code.Value(spv::OpConvertSToF, code.editor().Float(), {cast});
}

}  // namespace

std::vector<Integer> Integer::ComponentsOf(Builder& code, Id value) {
  const Module& module = code.editor().module();
  const ArgumentType type = ArgumentTypeOf(module, module.TypeOf(value));
  if (!IsInteger(type)) Fail("arithmetic on a type that it doesn't know");
  const std::vector<Id> words = EmitWords(code, value, module.TypeOf(value));
  std::vector<Integer> components;
  for (size_t at = 0; at < words.size(); at += type.words_per_component()) {
    const Id low = type.bits >= 32
                       ? words[at]
                       : code.Uint(spv::OpBitwiseAnd, {words[at], code.Constant((1U << type.bits) - 1)});
    components.push_back(Integer(code, type.bits, low, type.bits == 64 ? words[at + 1] : 0));
  }
  return components;
}

Id Integer::Is(uint64_t pattern) const {
  pattern &= LowBits(bits_);
  const Id low = code_->Constant(static_cast<uint32_t>(pattern));
  return Is(Integer(*code_, bits_, low, code_->Constant(static_cast<uint32_t>(pattern >> 32))));
}

Id Integer::Is(const Integer& other) const {
  const Id has_low = code_->Bool(spv::OpIEqual, {low_, other.low_});
  if (bits_ != 64 || other.bits_ != 64) return has_low;
  return code_->All(std::array{has_low, code_->Bool(spv::OpIEqual, {high_, other.high_})});
}

Id Integer::IsNegative() const { return code_->HasAny(top(), 1U << (top_bits() - 1)); }

Id Integer::IsSmallNegative() const {
  return code_->Bool(spv::OpUGreaterThanEqual, {top(), code_->Constant(0xFFU << (top_bits() - 8))});
}

Id Integer::AtMost(uint32_t limit) const {
  const Id least = code_->Uint(
      spv::OpExtInst, {code_->editor().Import("GLSL.std.450"), GLSLstd450UMin, low_, code_->Constant(limit)});
  return bits_ == 64 ? code_->Uint(spv::OpSelect, {code_->IsZero(high_), least, code_->Constant(limit)})
                     : least;
}

Id Integer::SignedFloat() const {
  const Id type = code_->editor().Float();
  const Id extended =
      bits_ >= 32 ? low_
                  : code_->Uint(spv::OpBitFieldSExtract, {low_, code_->Constant(0), code_->Constant(bits_)});
  const Id low = EmitSignedToFloat(*code_, extended);
  if (bits_ != 64) return low;
  // The low word counts as signed too, so that a small negative number isn't the difference of two large
  // ones.
  const Id borrowed = code_->Uint(spv::OpShiftRightLogical, {low_, code_->Constant(31)});
  return PlusHighWord(low, code_->Value(spv::OpFAdd, type,
                                        {EmitSignedToFloat(*code_, high_),
                                         code_->Value(spv::OpConvertUToF, type, {borrowed})}));
}

Id Integer::UnsignedFloat() const {
  const Id type = code_->editor().Float();
  const Id low = code_->Value(spv::OpConvertUToF, type, {low_});
  return bits_ == 64 ? PlusHighWord(low, code_->Value(spv::OpConvertUToF, type, {high_})) : low;
}

Id Integer::PlusHighWord(Id low, Id high) const {
  const Id type = code_->editor().Float();
  return code_->Value(spv::OpFAdd, type,
                      {low, code_->Value(spv::OpFMul, type, {high, EmitPowerOfTwo(*code_, 32)})});
}

std::optional<std::vector<uint64_t>> ConstantComponentsOf(const Module& module, Id value) {
  const Instruction constant = ProducerOf(module, value);
  const ArgumentType type = ArgumentTypeOf(module, module.Definition(constant[0]));
  if (!IsInteger(type) || type.bits != ArgumentTypeOf(module, module.TypeOf(value)).bits) return std::nullopt;
  const std::span parts =
      constant.op() == spv::OpConstantComposite ? constant.From(2) : constant.From(1, 1).first(1);
  std::vector<uint64_t> components;
  for (const Id part : parts) {
    const Instruction scalar = module.Definition(part);
    if (scalar.op() != spv::OpConstant) return std::nullopt;
    const uint64_t high = type.bits == 64 ? scalar[3] : 0;
    components.push_back((high << 32 | scalar[2]) & LowBits(type.bits));
  }
  return components;
}

Id EmitPowerOfTwo(Builder& code, uint32_t exponent) {
  return code.Value(spv::OpBitcast, code.editor().Float(), {code.Constant((127 + exponent) << 23)});
}

}  // namespace shaderlog::spirv::numbers
