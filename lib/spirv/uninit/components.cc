#include "lib/spirv/uninit/components.h"

#include <algorithm>

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv::uninit {

Components::Components(const Module& module) : module_(module) {
  constexpr uint32_t kMaxDepth = 255;  // SPIR-V's limit for structs.
  if (std::ranges::any_of(module.part(Part::kFunctions), IsComposite))
    Fail("malformed SPIR-V: a type is within a function");
  std::unordered_map<Id, uint32_t> depths;
  for (const Instruction type : module.part(Part::kGlobals)) {
    if (!IsComposite(type)) continue;
    const bool is_struct = type.op() == spv::OpTypeStruct;
    uint64_t count = 0;
    uint32_t depth = 0;
    for (const Id part : is_struct ? type.From(1) : type.From(1, 1).first(1)) {
      if (IsComposite(module.Definition(part))) {
        if (!depths.contains(part)) Fail("malformed SPIR-V: type %{} comes before its parts", type[0]);
        depth = std::max(depth, depths[part] + 1);
      }
      count += InType(part) != 0 ? InType(part) : kMax + 1;
    }
    if (depth > kMaxDepth || !depths.emplace(type[0], depth).second)
      Fail("malformed SPIR-V: type %{} is too deep, or is defined twice", type[0]);
    if (!is_struct) count *= FixedLength(module, type).value_or(0);
    counts_[type[0]] = count <= kMax ? static_cast<uint32_t>(count) : 0;
  }
}

bool Components::IsComposite(Instruction type) {
  const spv::Op op = type.op();
  return op == spv::OpTypeStruct || op == spv::OpTypeArray || op == spv::OpTypeRuntimeArray ||
         op == spv::OpTypeMatrix || op == spv::OpTypeVector;
}

Instruction Components::PartOf(Instruction type, uint32_t part) const {
  return module_.Definition(type[type.op() == spv::OpTypeStruct ? size_t{part} + 1 : 1]);
}

uint32_t Components::InType(Id type) const {
  const auto found = counts_.find(type);
  return found == counts_.end() ? 1 : found->second;
}

uint32_t Components::OffsetOf(Instruction type, uint32_t part) const {
  if (type.op() != spv::OpTypeStruct) return part * InType(type[1]);
  uint32_t offset = 0;
  for (const Id member : type.From(1, part).first(part)) offset += InType(member);
  return offset;
}

uint32_t Components::OffsetAlong(Instruction type, std::span<const uint32_t> parts) const {
  uint32_t offset = 0;
  for (const uint32_t part : parts) {
    if (!IsComposite(type)) break;
    offset += OffsetOf(type, part);
    type = PartOf(type, part);
  }
  return offset;
}

std::vector<Components::Step> Components::PathTo(Instruction type, uint32_t scalar) const {
  std::vector<Step> path;
  if (scalar >= InType(type[0])) Fail("malformed SPIR-V: type %{} has too few parts", type[0]);
  for (uint32_t rest = scalar; IsComposite(type);) {
    uint32_t part = 0;
    for (; rest >= InType(PartOf(type, part)[0]); ++part) rest -= InType(PartOf(type, part)[0]);
    path.push_back({type, part});
    type = PartOf(type, part);
  }
  return path;
}

}  // namespace shaderlog::spirv::uninit
