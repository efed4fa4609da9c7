#include "lib/spirv/probes/message.h"

#include <algorithm>

#include "lib/record/limits.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

bool IsComposite(Instruction type) {
  return type.op() == spv::OpTypeStruct || type.op() == spv::OpTypeArray || type.op() == spv::OpTypeMatrix;
}

bool IsPlainWithin(const Module& module, Instruction type, int& budget) {
  if (budget == 0) return false;
  --budget;
  if (!IsComposite(type)) return ArgumentTypeOf(module, type).kind < ScalarKind::kPointer;
  const std::span parts = type.op() == spv::OpTypeStruct ? type.From(1) : type.From(1, 1).first(1);
  return std::ranges::all_of(parts,
                             [&](Id part) { return IsPlainWithin(module, module.Definition(part), budget); });
}

}  // namespace

bool IsPlainData(const Module& module, Instruction type) {
  int budget = 512;
  return IsPlainWithin(module, type, budget);
}

Message& Message::Text(std::string_view text) {
  format_ += AsFormat(text);
  return *this;
}

Message& Message::Word(Id word, ScalarKind kind) {
  format_ += "%r";
  types_.push_back({kind});
  words_.push_back(word);
  return *this;
}

Message& Message::Address(std::span<const Id> words) {
  format_ += "%p";
  types_.push_back({ScalarKind::kPointer, 64});
  words_.insert(words_.end(), words.begin(), words.end());
  return *this;
}

Message& Message::Value(Id value) {
  Add(value, code_.editor().module().TypeOf(value));
  return *this;
}

Message& Message::Value(Id composite, const ValuePart& part) {
  Add(code_.Value(spv::OpCompositeExtract, part.type, {composite}, part.path),
      code_.editor().module().Definition(part.type));
  return *this;
}

void Message::Add(Id value, Instruction type) {
  if (IsComposite(type)) return AddParts(value, type);
  const ArgumentType argument = ArgumentTypeOf(code_.editor().module(), type);
  if (argument.kind == ScalarKind::kOpaque) Fail("a value of a type that it doesn't know");
  std::ranges::copy(EmitWords(code_, value, type), std::back_inserter(words_));
  types_.push_back(argument);
  format_ += argument.components == 1 ? "%r" : "(%r)";
}

void Message::AddParts(Id value, Instruction type) {
  const Module& module = code_.editor().module();
  const bool is_struct = type.op() == spv::OpTypeStruct;
  const std::optional<uint32_t> count =
      is_struct ? static_cast<uint32_t>(type.From(1).size()) : FixedLength(module, type);
  Text(is_struct ? "{" : "[");
  // Specialization may leave an array a single element.
  for (uint32_t i = 0; !count || i < *count; ++i) {
    if (i != 0) Text(", ");
    if ((!count && i != 0) || words_.size() >= kMaxWords || format_.size() >= kMaxTextBytes / 4) {
      Text("...");
      break;
    }
    if (is_struct) Text(names_.OfMember(type[0], i) + ": ");
    const Id part = type[is_struct ? i + 1 : 1];
    Add(code_.Value(spv::OpCompositeExtract, part, {value, i}), module.Definition(part));
  }
  Text(is_struct ? "}" : "]");
}

}  // namespace shaderlog::spirv
