// Splits a site's arguments into components: single numbers, each with a name.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/batch.h"

namespace shaderlog {

// Where one number is among a record's words.
struct Component {
  ArgumentType type;  // A scalar type, and never kOpaque.
  uint32_t word = 0;

  bool operator==(const Component&) const = default;

  Scalar In(std::span<const uint32_t> words) const { return {type, words.subspan(word), 0}; }
};

struct NamedComponent : Component {
  std::string name;  // "weight", "color.y" or "arg2[5]"
};

// Returns the site's components, in the order of its arguments.
std::vector<NamedComponent> ComponentsOf(const Site& site);

// Returns the site's fragment fields, as "depth" and "primitive".
std::vector<NamedComponent> FragmentFieldsOf(const Site& site);

// Returns the components that stats summarizes: those of the arguments, and then the fragment fields.
std::vector<NamedComponent> SummarizedComponentsOf(const Site& site);

// Finds a component by name. An argument is called "argN", or by the name that its format gives it. A
// vector's component adds a suffix: one letter of ".xyzw" or ".rgba", or "[N]".
std::optional<Component> FindComponent(const Site& site, std::string_view name);

// Finds all the components of an argument. A number counts as a vector of one. The result is empty if the
// site has no such argument.
std::vector<Component> FindVector(std::string_view name, const Site& site);

// Calls `use(read)`, where `read(rank)` returns the component's value at that rank in `table`. The value is a
// uint64_t, an int64_t, a float or a double, so a loop in `use` is compiled once for each type.
template <typename Use>
void WithReader(const ValueTable& table, const Component& component, const Use& use) {
  const ArgumentType type = component.type;
  const uint32_t* low = table.columns[component.word].data();
  const uint32_t* high = table.columns[component.word + type.words() - 1].data();
  const auto wide = [=](uint32_t rank) { return uint64_t{high[rank]} << 32 | low[rank]; };
  const bool is_wide = type.bits == 64;
  if (type.kind == ScalarKind::kFloat) {
    if (is_wide) return use([=](uint32_t rank) { return std::bit_cast<double>(wide(rank)); });
    return use([=](uint32_t rank) { return std::bit_cast<float>(low[rank]); });
  }
  if (type.kind == ScalarKind::kSigned) {
    if (is_wide) return use([=](uint32_t rank) { return static_cast<int64_t>(wide(rank)); });
    return use([=](uint32_t rank) { return int64_t{static_cast<int32_t>(low[rank])}; });
  }
  if (is_wide) return use(wide);
  return use([=, mask = (uint64_t{1} << type.bits) - 1](uint32_t rank) { return low[rank] & mask; });
}

// Groups rows by the index of their table, and keeps their order.
std::vector<std::vector<Row>> RowsByTable(const Batch& batch, std::span<const Row> rows);

}  // namespace shaderlog
