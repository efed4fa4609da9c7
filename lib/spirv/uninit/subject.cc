#include "lib/spirv/uninit/subject.h"

#include <algorithm>

#include "lib/printf/printf_format.h"
#include "lib/spirv/uninit/dependence.h"
#include "lib/spirv/uninit/shadow.h"

namespace shaderlog::spirv::uninit {
namespace {

constexpr size_t kMaxParts = 8;
constexpr size_t kMaxNameBytes = 48;

// Returns the links whose indices a label has room for.
std::vector<const PointerPath::Link*> ShownLinks(const Module& module,
                                                 std::span<const PointerPath::Link> links) {
  std::vector<const PointerPath::Link*> shown;
  for (const PointerPath::Link& link : links) {
    if (!module.Constant(link.index)) shown.push_back(&link);
  }
  const auto is_long = [&](const PointerPath::Link* link) {
    return FixedLength(module, link->container).value_or(0) > 1U << kIndexBits / 2;
  };
  const size_t room = std::ranges::any_of(shown, is_long) ? 1 : 2;
  if (shown.size() > room) shown.erase(shown.begin(), shown.end() - static_cast<ptrdiff_t>(room));
  return shown;
}

}  // namespace

Subjects::Subjects(const Module& module, const Components& components, const Memory& memory,
                   const Analysis& analysis)
    : module_(module),
      components_(components),
      memory_(memory),
      analysis_(analysis),
      names_(module),
      debug_names_(module) {
  const DebugInfoSet debug_set(module);
  for (const Instruction binding : module.part(Part::kFunctions)) {
    // An OpUndef may stand for many variables, and a binding with indices is of a part.
    if (debug_set.OpOf(binding) == NonSemanticShaderDebugInfo100DebugValue && binding.operand_count() == 7 &&
        analysis.IsTainted(binding[5]) && module.Definition(binding[5]).op() != spv::OpUndef)
      value_names_.emplace(binding[5], module.String(module.Definition(binding[4])[4]));
  }
}

Subject Subjects::Of(const Place& place, uint32_t scalar) const {
  Subject subject{AsFormat(names_.Of(place.variable->id))};
  subject.is_named = !debug_names_.Of(place.variable->id).value_or("").empty();
  const std::span links = std::span(place.links).first(std::min(place.links.size(), kMaxParts));
  const std::vector<const PointerPath::Link*> shown = ShownLinks(module_, links);
  for (const PointerPath::Link& link : links) {
    if (const std::optional<uint32_t> part = module_.Constant(link.index)) {
      subject.format += PartName({link.container, *part});
    } else if (std::ranges::count(shown, &link) != 0) {
      subject.format += "[%r]";
      subject.indices.push_back(link.index);
    } else {
      subject.format += "[]";
    }
  }
  subject.format += PathName(module_.Definition(place.type), scalar);
  return subject;
}

Subject Subjects::Of(Component component) const {
  constexpr size_t kMaxCopies = 256;
  const Id origin = analysis_.Of(component).origin;
  Subject subject;
  std::string name;
  for (size_t copies = 0; copies < kMaxCopies; ++copies) {
    subject.is_from_struct |= module_.TypeOf(component.value).op() == spv::OpTypeStruct;
    subject.is_from_array |= module_.TypeOf(component.value).op() == spv::OpTypeArray;
    if (name.empty()) name = NameOfValue(component);
    const std::optional<Component> source = SourceOf(component);
    if (!source) break;
    component = *source;
  }

  const std::string origin_name = NameOfOrigin(origin);
  const Place* place = memory_.TransferOf(module_.Definition(component.value)).read;
  if (place == nullptr) {
    subject.is_named = !name.empty() || !origin_name.empty();
    subject.format = !name.empty() ? name : !origin_name.empty() ? origin_name : "a value";
    return subject;
  }
  Subject read = Of(*place, component.index);
  subject.is_named = read.is_named;
  subject.indices = std::move(read.indices);
  subject.format = std::move(read.format);
  if (origin != place->variable->id && !origin_name.empty())
    subject.format += " (a copy from " + origin_name + ")";
  return subject;
}

// Returns the scalar that this one is always a copy of, within its invocation and function.
std::optional<Component> Subjects::SourceOf(Component component) const {
  const Instruction definition = module_.Definition(component.value);
  if (definition.op() == spv::OpPhi || ExchangeOf(definition)) return std::nullopt;
  const std::optional<Dependence> dependence = DependenceOf(module_, components_, definition);
  if (!dependence || component.index >= dependence->size()) return std::nullopt;
  const std::vector<Term>& terms = (*dependence)[component.index];
  if (terms.size() != 1 || !terms[0].is_copy || terms[0].source.value == 0) return std::nullopt;
  return terms[0].source;
}

std::string Subjects::PartName(Components::Step step) const {
  constexpr std::string_view kAxes = "xyzw";
  if (step.container.op() == spv::OpTypeStruct)
    return "." + AsFormat(names_.OfMember(step.container[0], step.part));
  if (step.container.op() == spv::OpTypeVector && step.part < kAxes.size()) return {'.', kAxes[step.part]};
  return fmt::format("[{}]", step.part);
}

std::string Subjects::PathName(Instruction type, uint32_t scalar) const {
  const std::vector<Components::Step> path = components_.PathTo(type, scalar);
  std::string name;
  for (const Components::Step step : std::span(path).first(std::min(path.size(), kMaxParts)))
    name += PartName(step);
  return name;
}

std::string Subjects::NameOfValue(Component component) const {
  const auto bound = value_names_.find(component.value);
  const std::string_view own =
      bound != value_names_.end() ? bound->second : debug_names_.Of(component.value).value_or("");
  if (own.empty()) return {};
  return AsFormat(Printable(own.substr(0, kMaxNameBytes))) +
         PathName(module_.TypeOf(component.value), component.index);
}

// glslang and DXC pass arguments in variables of their own.
std::string Subjects::NameOfOrigin(Id origin) const {
  const std::string_view name = debug_names_.Of(origin).value_or("");
  return name.empty() || name == "param" || name.starts_with("param.var.") ? "" : AsFormat(names_.Of(origin));
}

}  // namespace shaderlog::spirv::uninit
