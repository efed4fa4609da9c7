#include "lib/expression/component.h"

#include <algorithm>

namespace shaderlog {
namespace {

constexpr std::string_view kAxes = "xyzw", kChannels = "rgba";

Component ComponentOf(const Site& site, const PrintfFormat::Argument& argument, uint32_t index) {
  const ArgumentType type{argument.type.kind, argument.type.bits};
  return {type, site.extra_ids.words() + argument.first_word + index * type.words()};
}

std::string SuffixOf(ArgumentType type, uint32_t index) {
  if (type.components == 1) return "";
  return type.components <= kAxes.size() ? std::string{'.', kAxes[index]} : fmt::format("[{}]", index);
}

std::optional<uint32_t> IndexOf(ArgumentType type, std::string_view suffix) {
  if (type.components == 1) return suffix.empty() ? std::optional(0U) : std::nullopt;
  for (uint32_t index = 0; index < type.components; ++index) {
    const bool is_its_letter = suffix.size() == 2 && suffix[0] == '.' && index < kAxes.size() &&
                               (suffix[1] == kAxes[index] || suffix[1] == kChannels[index]);
    if (is_its_letter || suffix == fmt::format("[{}]", index)) return index;
  }
  return std::nullopt;
}

std::string NumberedName(size_t argument) { return "arg" + std::to_string(argument); }

}  // namespace

std::vector<NamedComponent> ComponentsOf(const Site& site) {
  std::vector<NamedComponent> components;
  const auto& arguments = site.format.arguments();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const PrintfFormat::Argument& argument = arguments[i];
    if (argument.type.kind == ScalarKind::kOpaque) continue;
    // A name that comes twice finds the first.
    const bool is_repeat =
        std::any_of(arguments.data(), &argument,
                    [&](const PrintfFormat::Argument& earlier) { return earlier.name == argument.name; });
    const std::string name = argument.name.empty() || is_repeat ? NumberedName(i) : argument.name;
    for (uint32_t index = 0; index < argument.type.components; ++index) {
      components.push_back({ComponentOf(site, argument, index), name + SuffixOf(argument.type, index)});
    }
  }
  return components;
}

std::vector<NamedComponent> FragmentFieldsOf(const Site& site) {
  std::vector<NamedComponent> fields;
  if (const auto word = site.depth_word()) fields.push_back({{FragmentFields::kDepthType, *word}, "depth"});
  if (const auto word = site.primitive_word())
    fields.push_back({{FragmentFields::kPrimitiveType, *word}, "primitive"});
  return fields;
}

std::vector<NamedComponent> SummarizedComponentsOf(const Site& site) {
  std::vector<NamedComponent> components = ComponentsOf(site);
  std::ranges::move(FragmentFieldsOf(site), std::back_inserter(components));
  return components;
}

std::optional<Component> FindComponent(const Site& site, std::string_view name) {
  const auto& arguments = site.format.arguments();
  // Given names come first: a format may well say "arg1=%u" of its first argument.
  for (const bool by_number : {false, true}) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string stem = by_number ? NumberedName(i) : arguments[i].name;
      if (stem.empty() || !name.starts_with(stem) || arguments[i].type.kind == ScalarKind::kOpaque) continue;
      if (const std::optional<uint32_t> index = IndexOf(arguments[i].type, name.substr(stem.size()))) {
        return ComponentOf(site, arguments[i], *index);
      }
    }
  }
  return std::nullopt;
}

std::vector<Component> FindVector(std::string_view name, const Site& site) {
  if (const auto number = FindComponent(site, name)) return {*number};
  std::vector<Component> components;
  while (const auto component = FindComponent(site, fmt::format("{}[{}]", name, components.size())))
    components.push_back(*component);
  return components;
}

std::vector<std::vector<Row>> RowsByTable(const Batch& batch, std::span<const Row> rows) {
  std::vector<std::vector<Row>> by_table(batch.tables.size());
  if (by_table.size() == 1) {
    by_table.front().assign(rows.begin(), rows.end());
  } else {
    for (const Row row : rows) by_table[batch.table_of_row[row]].push_back(row);
  }
  return by_table;
}

}  // namespace shaderlog
