#include "agent/layer/hazards/scopes.h"

#include <array>
#include <span>

namespace shaderlog::agent {
namespace {

// A bit that stands for several.
struct Shorthand {
  uint64_t bit;
  uint64_t meaning;
};

constexpr StageMask kVertexInput =
    VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT | VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;
constexpr StageMask kPreRasterization =
    VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT |
    VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT | VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT |
    VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT | VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT;
constexpr StageMask kGraphics =
    VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | kVertexInput | kPreRasterization |
    VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT | VK_PIPELINE_STAGE_2_CONDITIONAL_RENDERING_BIT_EXT |
    VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR |
    VK_PIPELINE_STAGE_2_FRAGMENT_DENSITY_PROCESS_BIT_EXT | VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT |
    VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT |
    VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr StageMask kTransfer = VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_BLIT_BIT |
                                VK_PIPELINE_STAGE_2_RESOLVE_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT |
                                VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_COPY_BIT_KHR;

constexpr std::array<Shorthand, 5> kStageShorthands{{
    {VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, kEveryStage},
    {VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT, kGraphics},
    {VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, kTransfer},
    {VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, kPreRasterization},
    {VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT, kVertexInput},
}};

// Only as far as the check goes. Editions of the specification differ on whether a uniform read is a shader
// read.
constexpr uint64_t kShaderReads =
    VK_ACCESS_2_SHADER_STORAGE_READ_BIT | VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_UNIFORM_READ_BIT;
constexpr std::array<Shorthand, 4> kAccessShorthands{{
    {VK_ACCESS_2_SHADER_READ_BIT, kShaderReads},
    {VK_ACCESS_2_SHADER_WRITE_BIT, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT},
    {VK_ACCESS_2_MEMORY_READ_BIT,
     kShaderReads | VK_ACCESS_2_TRANSFER_READ_BIT | VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT},
    {VK_ACCESS_2_MEMORY_WRITE_BIT, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT},
}};

// The stages of each kind of pipeline, in their logical order.
constexpr std::array kPrimitivePipeline{VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                                        VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT,
                                        VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT,
                                        VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT,
                                        VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
                                        VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT,
                                        VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
                                        VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
                                        VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT};
constexpr std::array kMeshPipeline{VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                                   VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT,
                                   VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT,
                                   VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
                                   VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT,
                                   VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
                                   VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
                                   VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT};
constexpr std::array kComputePipeline{VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                                      VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT};
constexpr std::array kRayPipeline{VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                                  VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR};
constexpr std::array<std::span<const StageMask>, 4> kPipelines{kPrimitivePipeline, kMeshPipeline,
                                                               kComputePipeline, kRayPipeline};

uint64_t SpelledOut(uint64_t mask, std::span<const Shorthand> shorthands) {
  uint64_t all = mask;
  for (const auto [bit, meaning] : shorthands) all |= (mask & bit) != 0 ? meaning : 0;
  return all;
}

// The stages of `mask`, and in each pipeline those that lie on one side of any of them.
StageMask Extended(StageMask mask, bool to_later) {
  const StageMask named = SpelledOut(mask, kStageShorthands);
  StageMask all = named;
  for (const std::span pipeline : kPipelines) {
    bool has_begun = false;
    for (size_t i = 0; i < pipeline.size(); ++i) {
      const StageMask stage = pipeline[to_later ? i : pipeline.size() - 1 - i];
      has_begun |= (named & stage) != 0;
      all |= has_begun ? stage : 0;
    }
  }
  return all;
}

}  // namespace

StageMask StagesUpTo(StageMask source) {
  return (source & VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT) != 0 ? kEveryStage : Extended(source, false);
}

StageMask StagesFrom(StageMask target) {
  return (target & VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT) != 0 ? kEveryStage : Extended(target, true);
}

Scope AccessScope(Scope masks) {
  return {SpelledOut(masks.stages, kStageShorthands), SpelledOut(masks.accesses, kAccessShorthands)};
}

}  // namespace shaderlog::agent
