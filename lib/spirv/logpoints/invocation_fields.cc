#include "lib/spirv/logpoints/invocation_fields.h"

#include <algorithm>

namespace shaderlog::spirv {
namespace {

// A field that is a built-in, or a component of one.
struct BuiltInField {
  std::string_view name;
  bool is_present;
  spv::BuiltIn built_in;
  uint32_t components = 1;
};

std::vector<BuiltInField> IntegerFields(Stage stage, ExtraIds extra_ids) {
  const bool is_per_primitive = stage == Stage::kTessControl || stage == Stage::kGeometry;
  return {{"global", HasWorkgroups(stage), spv::BuiltInGlobalInvocationId, 3},
          {"global", IsRayTracing(stage), spv::BuiltInLaunchIdKHR, 3},
          {"workgroup", HasWorkgroups(stage), spv::BuiltInWorkgroupId, 3},
          {"local", HasWorkgroups(stage), spv::BuiltInLocalInvocationId, 3},
          {"thread", stage == Stage::kVertex, spv::BuiltInVertexIndex},
          {"vertex", stage == Stage::kVertex, spv::BuiltInVertexIndex},
          {"instance", stage == Stage::kVertex, spv::BuiltInInstanceIndex},
          {"primitive", is_per_primitive || stage == Stage::kTessEval, spv::BuiltInPrimitiveId},
          {"invocation", is_per_primitive, spv::BuiltInInvocationId},
          {"view", extra_ids.view, spv::BuiltInViewIndex},
          {"sample", extra_ids.sample, spv::BuiltInSampleId}};
}

// Returns the axis of a name such as "global.y", if it has that stem.
std::optional<size_t> AxisOf(std::string_view name, std::string_view stem, std::string_view axes = "xyz") {
  if (name.size() != stem.size() + 2 || !name.starts_with(stem) || name[stem.size()] != '.')
    return std::nullopt;
  const size_t axis = axes.find(name.back());
  return axis == std::string_view::npos ? std::nullopt : std::optional(axis);
}

// As Grid::ThreadAt computes it.
Number EmitThread(Builder& code, BuiltIns& built_ins) {
  const bool is_ray = IsRayTracing(code.editor().entry().stage());
  const std::vector<Id> global =
      built_ins.LoadUints(code, is_ray ? spv::BuiltInLaunchIdKHR : spv::BuiltInGlobalInvocationId, 3);
  std::vector<Id> extent =
      built_ins.LoadUints(code, is_ray ? spv::BuiltInLaunchSizeKHR : spv::BuiltInNumWorkgroups, 3);
  if (!is_ray) {
    const std::vector<Id> size = built_ins.LoadWorkgroupSize(code);
    for (size_t axis = 0; axis < 2; ++axis) extent[axis] = code.Uint(spv::OpIMul, {extent[axis], size[axis]});
  }
  Int128Emitter wide(code);
  const auto widened = [&](Id word) { return wide.FromWords(std::array{word}, false); };
  const Int128 row = wide.Add(wide.Multiply(widened(global[2]), widened(extent[1])), widened(global[1]));
  return {.integer = wide.Add(wide.Multiply(row, widened(extent[0])), widened(global[0]))};
}

}  // namespace

std::optional<Number> EmitField(Builder& code, Logger& logger, std::string_view name) {
  const Stage stage = code.editor().entry().stage();
  BuiltIns& built_ins = logger.built_ins();
  const auto integer = [&](Id word) { return Arithmetic(code).FromWords({{}, {word}}); };
  const auto real = [](Id value) { return Number{.type = ValueType::kFloat, .real = value}; };
  if (name == "dispatch" || name == "submit" || name == "frame")
    Fail("a shader doesn't know its {0}; choose it with --{0}", name);
  if (name == "thread" && IsKeyedByThread(stage)) return EmitThread(code, built_ins);
  if (const auto axis = AxisOf(name, "pixel", "xy"); axis && stage == Stage::kFragment)
    return integer(
        code.Uint(spv::OpConvertFToU, {built_ins.LoadFloats(code, spv::BuiltInFragCoord, 4)[*axis]}));
  if (name == "depth" && stage == Stage::kFragment)
    return real(built_ins.LoadFloats(code, spv::BuiltInFragCoord, 4)[2]);
  if (const auto axis = AxisOf(name, "tess_coord"); axis && stage == Stage::kTessEval)
    return real(built_ins.LoadFloats(code, spv::BuiltInTessCoord, 3)[*axis]);
  for (const BuiltInField& field : IntegerFields(stage, logger.extra_ids())) {
    const std::optional<size_t> axis = AxisOf(name, field.name);
    if (field.is_present && (field.components == 1 ? name == field.name : axis.has_value()))
      return integer(built_ins.LoadUints(code, field.built_in, field.components)[axis.value_or(0)]);
  }
  return std::nullopt;
}

}  // namespace shaderlog::spirv
