#include "lib/expression/binding.h"

#include <algorithm>
#include <array>

#include "lib/base/assert.h"

namespace shaderlog {
namespace {

constexpr size_t kMaxListedNames = 60;

// Each of these functions finds one field at a site. It returns an empty Source if the site's records lack
// it.

template <OriginField kField>
Source OfOrigin(const Site&, Stage) {
  return kField;
}

Source IfStageHas(IdField field, Stage stage) {
  constexpr Grid kAnyGrid{{1, 1, 1}, {1, 1, 1}};
  return field(ExpandKey(stage, kAnyGrid, 0)) ? Source(field) : Source();
}

template <auto kId>
Source Id(const Site&, Stage stage) {
  return IfStageHas([](const InvocationIds& ids) { return ids.*kId; }, stage);
}

template <auto kPoint, size_t kAxis>
Source Axis(const Site&, Stage stage) {
  return IfStageHas(
      [](const InvocationIds& ids) {
        return ids.*kPoint ? std::optional((*(ids.*kPoint))[kAxis]) : std::nullopt;
      },
      stage);
}

Source Thread(const Site& site, Stage stage) {
  return IsKeyedByThread(stage) ? KeyField{} : Id<&InvocationIds::thread>(site, stage);
}

Source View(const Site& site, Stage) { return site.extra_ids.view ? Component{} : Source(); }

Source Sample(const Site& site, Stage) {
  return site.extra_ids.sample ? Component{.word = uint32_t{site.extra_ids.view}} : Source();
}

template <uint32_t kAxis>
Source TessCoord(const Site& site, Stage) {
  return site.extra_ids.tess_coord ? Component{{ScalarKind::kFloat}, site.extra_ids.words() - 3 + kAxis}
                                   : Source();
}

Source SiteNumber(const Site& site, Stage) { return static_cast<uint64_t>(site.id); }
Source Line(const Site& site, Stage) { return site.source.line != 0 ? uint64_t{site.source.line} : Source(); }

struct Field {
  std::string_view name;
  Source (*find)(const Site&, Stage);
};

constexpr auto kFields = std::to_array<Field>({
    {"dispatch", OfOrigin<&Origin::dispatch>},
    {"submit", OfOrigin<&Origin::submit>},
    {"frame", OfOrigin<&Origin::frame>},
    {"thread", Thread},
    {"global.x", Axis<&InvocationIds::global, 0>},
    {"global.y", Axis<&InvocationIds::global, 1>},
    {"global.z", Axis<&InvocationIds::global, 2>},
    {"workgroup.x", Axis<&InvocationIds::workgroup, 0>},
    {"workgroup.y", Axis<&InvocationIds::workgroup, 1>},
    {"workgroup.z", Axis<&InvocationIds::workgroup, 2>},
    {"local.x", Axis<&InvocationIds::local, 0>},
    {"local.y", Axis<&InvocationIds::local, 1>},
    {"local.z", Axis<&InvocationIds::local, 2>},
    {"pixel.x", Axis<&InvocationIds::pixel, 0>},
    {"pixel.y", Axis<&InvocationIds::pixel, 1>},
    {"vertex", Id<&InvocationIds::vertex>},
    {"instance", Id<&InvocationIds::instance>},
    {"primitive", Id<&InvocationIds::primitive>},
    {"invocation", Id<&InvocationIds::invocation>},
    {"view", View},
    {"sample", Sample},
    {"tess_coord.x", TessCoord<0>},
    {"tess_coord.y", TessCoord<1>},
    {"tess_coord.z", TessCoord<2>},
    {"site", SiteNumber},
    {"line", Line},
});

bool IsFound(const Source& source) { return !std::holds_alternative<std::monostate>(source); }

// A field hides an argument of the same name, but only at sites that have the field.
Source FindName(std::string_view name, const Definitions& definitions, const Site& site) {
  const Stage stage = definitions.shader(site.shader).stage;
  if (const auto* field = std::ranges::find(kFields, name, &Field::name); field != kFields.end()) {
    if (Source source = field->find(site, stage); IsFound(source)) return source;
  }
  for (const NamedComponent& field : FragmentFieldsOf(site)) {
    if (name == NameOfFragmentField(field.name, definitions) || name == "fragment." + field.name)
      return Component(field);
  }
  const std::optional<Component> component = FindComponent(site, name);
  return component ? *component : Source();
}

Source FindDotProduct(const Expression::Step& step, const Site& site) {
  const std::vector<Component> left = FindVector(step.vectors[0], site);
  const std::vector<Component> right = FindVector(step.vectors[1], site);
  if (left.empty() || left.size() != right.size()) return {};
  DotProduct product;
  for (size_t i = 0; i < left.size(); ++i) product.emplace_back(left[i], right[i]);
  return product;
}

ValueType TypeOf(const Source& source) {
  if (std::holds_alternative<TestedVector>(source) || std::holds_alternative<DotProduct>(source))
    return ValueType::kDouble;
  const auto* component = std::get_if<Component>(&source);
  if (component == nullptr) return IsFound(source) ? ValueType::kInteger : ValueType::kUndefined;
  return component->type.kind != ScalarKind::kFloat ? ValueType::kInteger
         : component->type.bits == 64               ? ValueType::kDouble
                                                    : ValueType::kFloat;
}

// Binds the first of `steps`.
BoundStep BindLeaf(std::span<const Expression::Step> steps, const Definitions& definitions,
                   const Site& site) {
  const Expression::Step& step = steps.front();
  if (step.operation == Operation::kReal) return {ValueType::kDouble, true};
  if (step.operation == Operation::kInteger) return {ValueType::kInteger, true};
  Source source = step.operation == Operation::kDot ? FindDotProduct(step, site)
                                                    : FindName(step.token, definitions, site);
  if (!IsFound(source) && step.operation == Operation::kName && steps.size() > 1 &&
      IsFloatTest(steps[1].operation)) {
    if (auto vector = FindVector(step.token, site); !vector.empty())
      source = TestedVector{std::move(vector), steps[1].operation};
  }
  return {TypeOf(source), false, source};
}

}  // namespace

ValueType ResultType(Operation operation, const BoundStep& left, const BoundStep& right) {
  const auto [narrower, wider] = std::minmax(left.type, right.type);
  if (operation == Operation::kAnd || operation == Operation::kOr)
    return std::min(wider, ValueType::kInteger);
  if (narrower == ValueType::kUndefined || (IsBitwise(operation) && wider != ValueType::kInteger))
    return ValueType::kUndefined;
  if (IsComparison(operation) || operation == Operation::kNot || IsFloatTest(operation)) {
    return ValueType::kInteger;
  }
  if ((operation == Operation::kSqrt || operation == Operation::kLog) && wider == ValueType::kInteger)
    return ValueType::kDouble;
  return narrower == ValueType::kFloat && (left.is_literal || right.is_literal) ? ValueType::kFloat : wider;
}

bool IsFieldName(std::string_view name) {
  return std::ranges::any_of(kFields,
                             [&](const Field& field) { return Split(field.name, '.').front() == name; });
}

std::string NameOfFragmentField(const std::string& field, const Definitions& definitions) {
  const FragmentFields shadowed = definitions.shadowed_fields();
  return (field == "depth" ? shadowed.depth : shadowed.primitive) ? "fragment." + field : field;
}

std::vector<BoundStep> Bind(const Expression& expression, const Definitions& definitions, const Site& site) {
  std::vector<BoundStep> bound;
  std::vector<BoundStep> stack;
  for (std::span rest = expression.steps; !rest.empty(); rest = rest.subspan(1)) {
    const Expression::Step& step = rest.front();
    if (const int operands = OperandsOf(step.operation); operands == 0) {
      bound.push_back(BindLeaf(rest, definitions, site));
    } else {
      const BoundStep& left = stack[stack.size() - operands];
      const BoundStep& right = stack.back();
      bound.push_back({ResultType(step.operation, left, right), left.is_literal && right.is_literal});
      stack.resize(stack.size() - operands);
    }
    stack.push_back(bound.back());
  }
  SHADERLOG_ASSERT(stack.size() == 1);
  return bound;
}

void MeaningCheck::AddSites(const Definitions& definitions) {
  for (const auto& site : definitions.sites()) {
    const Stage stage = definitions.shader(site->shader).stage;
    const std::vector<BoundStep> bound = Bind(expression_, definitions, *site);
    for (size_t i = 0; i < bound.size(); ++i)
      is_defined_[i] = is_defined_[i] || bound[i].type != ValueType::kUndefined;
    if (passed()) return;

    for (size_t i = 0; i < kFields.size(); ++i) {
      if (IsFound(kFields[i].find(*site, stage))) field_numbers_.insert(i);
    }
    for (const NamedComponent& field : FragmentFieldsOf(*site))
      fragment_fields_.insert(NameOfFragmentField(field.name, definitions));
    if (argument_names_.size() > kMaxListedNames) continue;
    for (NamedComponent& component : ComponentsOf(*site)) argument_names_.insert(std::move(component.name));
  }
}

bool MeaningCheck::passed() const { return std::ranges::count(is_defined_, false) == 0; }

std::string MeaningCheck::Problem() const {
  SHADERLOG_ASSERT(!passed());
  if (field_numbers_.empty()) return "there is no site to look its names up in";
  const Expression::Step& step =
      expression_.steps[std::ranges::find(is_defined_, false) - is_defined_.begin()];
  if (OperandsOf(step.operation) != 0) {
    return fmt::format("column {}: no site has {} for '{}'", step.column,
                       IsBitwise(step.operation) ? "integer operands" : "both operands", step.token);
  }
  std::vector<std::string_view> arguments(argument_names_.begin(), argument_names_.end());
  if (arguments.size() > kMaxListedNames) {
    arguments.resize(kMaxListedNames);
    arguments.emplace_back("and more, which 'shaderlog sites' lists");
  }
  std::vector<std::string_view> fields;
  for (const size_t number : field_numbers_) fields.push_back(kFields[number].name);
  for (const std::string& name : fragment_fields_) {
    if (std::ranges::count(fields, name) == 0) fields.emplace_back(name);
  }
  const auto& [left, right] = step.vectors;
  const std::string wanted =
      step.operation == Operation::kName ? fmt::format("a number named '{}'", step.token)
      : left == right                    ? fmt::format("an argument named '{}'", left)
                      : fmt::format("arguments of one size named '{}' and '{}'", left, right);
  return fmt::format("column {}: no site has {}. Arguments: {}. Fields: {}", step.column, wanted,
                     arguments.empty() ? "none" : Join(arguments, ", "), Join(fields, ", "));
}

}  // namespace shaderlog
