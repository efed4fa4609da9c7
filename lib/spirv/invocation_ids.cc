#include "lib/spirv/invocation_ids.h"

#include <algorithm>

#include "lib/packet/packet.h"
#include "lib/spirv/fragment_interface.h"

namespace shaderlog::spirv {
namespace {

Id EmitPackLocal(Builder& code, const std::vector<Id>& id) {
  const Id y = code.Uint(spv::OpShiftLeftLogical, {id[1], code.Constant(kLocalYShift)});
  const Id z = code.Uint(spv::OpShiftLeftLogical, {id[2], code.Constant(kLocalZShift)});
  return code.Uint(spv::OpBitwiseOr, {id[0], code.Uint(spv::OpBitwiseOr, {y, z})});
}

// A task shader may not read it, even in a pipeline that has views.
bool HasViewIndex(Stage stage) {
  return stage != Stage::kTask && stage != Stage::kCompute && !IsRayTracing(stage);
}

}  // namespace

InvocationIdLoader::InvocationIdLoader(Editor& editor, const Target& target)
    : editor_(editor), stage_(editor.entry().stage()), built_ins_(editor) {
  const spv::ExecutionModel model = editor.entry().model();
  if (model == spv::ExecutionModelTaskNV || model == spv::ExecutionModelMeshNV) {
    Fail("VK_NV_mesh_shader's stages can't tell their grid; use VK_EXT_mesh_shader");
  }
  extra_ids_.view =
      (target.multiview && HasViewIndex(stage_)) || built_ins_.IsDeclared(spv::BuiltInViewIndex);
  extra_ids_.sample = stage_ == Stage::kFragment && (target.per_sample || ShadesEverySample());
  extra_ids_.tess_coord = stage_ == Stage::kTessEval;
  if (stage_ != Stage::kFragment) return;
  fragment_fields_.depth = !ReplacesDepth(editor.module(), editor.entry());
  fragment_fields_.primitive = built_ins_.IsRead(spv::BuiltInPrimitiveId) ||
                               (target.primitive_id && HasRoomForBuiltIns(editor.module(), editor.entry(),
                                                                          target.fragment_input_components));
}

bool InvocationIdLoader::ShadesEverySample() const {
  const auto is_per_sample = [&](Id input) {
    return editor_.module().Decoration(input, spv::DecorationSample).has_value();
  };
  return built_ins_.IsDeclared(spv::BuiltInSampleId) || built_ins_.IsDeclared(spv::BuiltInSamplePosition) ||
         std::ranges::any_of(editor_.entry().interface(), is_per_sample);
}

std::vector<Id> InvocationIdLoader::LoadGeometry(Builder& code) {
  if (IsRayTracing(stage_)) {
    const std::vector<Id> size = built_ins_.LoadUints(code, spv::BuiltInLaunchSizeKHR, 3);
    return {size[0], size[1], size[2], code.Constant(0)};
  }
  if (!HasWorkgroups(stage_)) return {};
  std::vector<Id> size = built_ins_.LoadWorkgroupSize(code);
  for (Id& length : size) length = code.Uint(spv::OpISub, {length, code.Constant(1)});
  const std::vector<Id> group = built_ins_.LoadUints(code, spv::BuiltInWorkgroupId, 3);
  const std::vector<Id> groups = built_ins_.LoadUints(code, spv::BuiltInNumWorkgroups, 3);
  return {group[0],  group[1],  group[2],  EmitPackLocal(code, size),
          groups[0], groups[1], groups[2], code.Constant(0)};
}

std::vector<Id> InvocationIdLoader::LoadIdColumns(Builder& code) {
  const auto load = [&](spv::BuiltIn built_in) { return built_ins_.LoadUint(code, built_in); };
  if (HasWorkgroups(stage_)) {
    return {EmitPackLocal(code, built_ins_.LoadUints(code, spv::BuiltInLocalInvocationId, 3))};
  }
  if (IsRayTracing(stage_)) return built_ins_.LoadUints(code, spv::BuiltInLaunchIdKHR, 3);
  if (stage_ == Stage::kVertex) return {load(spv::BuiltInVertexIndex), load(spv::BuiltInInstanceIndex)};
  if (stage_ == Stage::kFragment) {
    const std::vector<Id> position = built_ins_.LoadFloats(code, spv::BuiltInFragCoord, 4);
    return {code.Uint(spv::OpConvertFToU, {position[0]}), code.Uint(spv::OpConvertFToU, {position[1]})};
  }
  return {stage_ == Stage::kTessEval ? code.Constant(0) : load(spv::BuiltInInvocationId),
          load(spv::BuiltInPrimitiveId)};
}

std::vector<Id> InvocationIdLoader::LoadColumns(Builder& code) {
  std::vector<Id> columns = LoadIdColumns(code);
  if (extra_ids_.view) {
    editor_.RequireCapability(spv::CapabilityMultiView);
    if (editor_.module().version() < kVersion13) editor_.RequireExtension("SPV_KHR_multiview");
    columns.push_back(built_ins_.LoadUint(code, spv::BuiltInViewIndex));
  }
  if (extra_ids_.sample) {
    editor_.RequireCapability(spv::CapabilitySampleRateShading);
    columns.push_back(built_ins_.LoadUint(code, spv::BuiltInSampleId));
  }
  if (extra_ids_.tess_coord) {
    for (const Id coordinate : built_ins_.LoadFloats(code, spv::BuiltInTessCoord, 3)) {
      columns.push_back(code.Uint(spv::OpBitcast, {coordinate}));
    }
  }
  return columns;
}

std::vector<Id> InvocationIdLoader::LoadFragmentFields(Builder& code) {
  std::vector<Id> columns;
  if (fragment_fields_.depth)
    columns.push_back(code.Uint(spv::OpBitcast, {built_ins_.LoadFloats(code, spv::BuiltInFragCoord, 4)[2]}));
  if (fragment_fields_.primitive) {
    // A module that declares the built-in has a capability for it, and perhaps the only one that the device
    // has.
    if (!built_ins_.IsDeclared(spv::BuiltInPrimitiveId)) editor_.RequireCapability(spv::CapabilityGeometry);
    columns.push_back(built_ins_.LoadUint(code, spv::BuiltInPrimitiveId));
  }
  return columns;
}

}  // namespace shaderlog::spirv
