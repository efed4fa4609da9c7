#include "lib/spirv/debug/variable_part.h"

#include <algorithm>
#include <set>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxListedVariables = 48;
constexpr std::string_view kComponentLetters = "xyzw";

// Returns the offset of the bracket that closes the one at the start.
size_t FindClosingBracket(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '[') - static_cast<int>(text[at] == ']');
    if (depth == 0) return at;
  }
  Fail("a '[' isn't closed");
}

VariablePart SwizzleOf(VariablePart vector, std::string_view letters) {
  std::vector<uint32_t> chosen;
  for (const char letter : letters) {
    const size_t found = std::string_view("xyzwrgbastpq").find(letter);
    const auto index = static_cast<uint32_t>(found % 4);
    if (found == std::string_view::npos || index >= vector.length() || letters.size() > 4)
      Fail("'{}' is {}, and has no '.{}'", vector.name, vector.type->name, letters);
    chosen.push_back(index);
  }
  if (chosen.size() == 1) return vector.At(chosen.front());
  if (!vector.swizzle.empty()) {
    for (uint32_t& index : chosen) index = vector.swizzle[index];
  }
  vector.swizzle = std::move(chosen);
  return vector;
}

VariablePart FieldOf(const VariablePart& part, std::string_view field) {
  if (part.type->kind == DataType::kVector && !field.empty()) return SwizzleOf(part, field);
  const std::vector<DataType::Member>& members = part.type->members;
  const auto member = std::ranges::find(members, field, &DataType::Member::name);
  if (member != members.end()) return part.At(static_cast<uint32_t>(member - members.begin()));
  std::vector<std::string_view> names;
  for (const DataType::Member& known :
       std::span(members).first(std::min(members.size(), kMaxListedVariables)))
    names.emplace_back(known.name);
  Fail("'{}' is {}, and has no '.{}'{}", part.name, part.type->name, field,
       names.empty() ? "" : "; it has " + Join(names, ", "));
}

}  // namespace

VariablePart VariablePart::At(uint32_t index) const {
  VariablePart part = *this;
  if (!swizzle.empty()) {
    index = swizzle[index];
    part.swizzle.clear();
    part.name.erase(name.rfind('.'));
  }
  part.path.push_back({index});
  part.type = &type->Part(index);
  part.name += type->kind == DataType::kStruct ? "." + type->members[index].name
               : type->kind == DataType::kVector && index < kComponentLetters.size()
                   ? std::string{'.', kComponentLetters[index]}
                   : fmt::format("[{}]", index);
  return part;
}

VariablePart FollowPath(const Variable& variable, std::string_view path,
                        const std::function<VariablePart(VariablePart, std::string_view)>& element_of) {
  VariablePart part(variable);
  // A variable that is optimized out may have lost its type too.
  const bool has_type = part.type->kind != DataType::kOpaque || part.variable.id != 0;
  for (std::string_view rest = path.substr(RootOf(path).size()); has_type && !rest.empty();) {
    if (rest[0] != '[' && rest[0] != '.') Fail("'{}' isn't a variable or a part of one", path);
    if (rest[0] == '[' && part.type->element == nullptr)
      Fail("'{}' is {}, and has no elements", part.name, part.type->name);
    const size_t length = rest[0] == '[' ? FindClosingBracket(rest) + 1 : RootOf(rest.substr(1)).size() + 1;
    part = rest[0] == '[' ? element_of(part, rest.substr(1, length - 2))
                          : FieldOf(part, rest.substr(1, length - 1));
    rest.remove_prefix(length);
    part.name = path.substr(0, path.size() - rest.size());
  }
  part.name = path;
  return part;
}

std::string DescribeUnknownName(std::string_view name, std::span<const Variable> known) {
  std::set<std::string_view> seen;
  std::vector<std::string_view> names;
  for (const Variable& variable : known) {
    if (seen.insert(variable.name).second) names.emplace_back(variable.name);
  }
  if (names.size() > kMaxListedVariables) {
    names.resize(kMaxListedVariables);
    names.emplace_back("and more, which 'shaderlog variables' lists");
  }
  return fmt::format("no variable '{}' is in scope; {}", name,
                     names.empty() ? "there is none" : "there are " + Join(names, ", "));
}

}  // namespace shaderlog::spirv
