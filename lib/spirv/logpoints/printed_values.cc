#include "lib/spirv/logpoints/printed_values.h"

#include <algorithm>

#include "lib/record/limits.h"

namespace shaderlog::spirv {
namespace {

constexpr std::string_view kOptimizedOut = "optimized out";

}  // namespace

void PrintedValues::Append(std::string_view name, std::string_view pattern, const ScalarWords& value) {
  const std::string text = fmt::format("{}{}={}", format_.empty() ? "" : " ", AsFormat(name), pattern);
  is_cut_ |=
      words_.size() + value.words.size() > max_words_ || format_.size() + text.size() > kMaxTextBytes - 4;
  if (is_cut_) return;
  format_ += text;
  if (value.words.empty()) return;
  types_.push_back(value.type);
  std::ranges::copy(value.words, std::back_inserter(words_));
}

void PrintedValues::Add(std::string_view name, const ScalarWords& scalar) { Append(name, "%r", scalar); }

void PrintedValues::AddAbsent(std::string_view name, std::string_view why) {
  Append(name, fmt::format("<{}>", why));
}

void PrintedValues::Add(VariableReader& reader, const VariablePart& part) {
  if (part.type->kind == DataType::kOpaque)
    return AddAbsent(part.name, part.variable.id == 0 ? kOptimizedOut : "not a number");
  if (part.type->kind == DataType::kScalar) {
    const std::optional<ScalarWords> scalar = reader.Read(part);
    return scalar ? Add(part.name, *scalar) : AddAbsent(part.name, kOptimizedOut);
  }
  if (!part.length()) return AddAbsent(part.name, "no fixed length; print an element");
  if (!AddAsOneArgument(reader, part)) AddParts(reader, part);
}

// Succeeds for a vector, or a short array of scalars, of which nothing is optimized out.
bool PrintedValues::AddAsOneArgument(VariableReader& reader, const VariablePart& part) {
  const DataType* element = part.type->element;
  if (element == nullptr || element->kind != DataType::kScalar ||
      *part.length() > ArgumentType::kMaxComponents)
    return false;
  ScalarWords all;
  for (uint32_t index = 0; index < *part.length(); ++index) {
    const std::optional<ScalarWords> scalar = reader.Read(part.At(index));
    if (!scalar || (index != 0 && scalar->type != all.type)) return false;
    all.type = scalar->type;
    std::ranges::copy(scalar->words, std::back_inserter(all.words));
  }
  all.type.components = static_cast<uint8_t>(*part.length());
  if (!all.type.IsValid()) return false;
  Append(part.name, part.type->kind == DataType::kVector ? "(%r)" : "[%r]", all);
  return true;
}

void PrintedValues::AddParts(VariableReader& reader, const VariablePart& part) {
  const size_t words_before = words_.size();
  const size_t text_before = format_.size();
  for (uint32_t index = 0; index < *part.length() && !is_cut_; ++index) Add(reader, part.At(index));
  // Where no part has a value, one mention will do.
  if (words_.size() != words_before || !format_.ends_with(fmt::format("<{}>", kOptimizedOut)) ||
      format_.size() == text_before)
    return;
  format_.resize(text_before);
  is_cut_ = false;
  AddAbsent(part.name, kOptimizedOut);
}

PrintfFormat PrintedValues::Format() const {
  return {is_cut_ ? format_ + " ..." : format_.empty() ? "reached" : format_, types_};
}

}  // namespace shaderlog::spirv
