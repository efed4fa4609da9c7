// A site's arguments taken apart into single numbers, each with a name.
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
  ArgumentType type;  // Of one component, and not opaque.
  uint32_t word = 0;

  bool operator==(const Component&) const = default;

  Scalar In(std::span<const uint32_t> words) const { return {type, words.subspan(word), 0}; }
};

struct NamedComponent : Component {
  std::string name;  // "weight", "color.y" or "arg2[5]"
};

// In the order of the arguments.
std::vector<NamedComponent> ComponentsOf(const Site& site);

// An argument goes by "argN" and by the name that its format gives it. A vector's components add one of
// ".xyzw" or ".rgba", or "[N]".
std::optional<Component> FindComponent(const Site& site, std::string_view name);

// Calls `use` with a function from a rank in `table` to the component's value there, which is a uint64_t, an
// int64_t, a float or a double. A loop in `use` is thus compiled for each type.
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

// Deals rows out by the index of their table, keeping their order.
std::vector<std::vector<Row>> RowsByTable(const Batch& batch, std::span<const Row> rows);

}  // namespace shaderlog
