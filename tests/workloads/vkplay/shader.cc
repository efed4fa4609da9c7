#include "tests/workloads/vkplay/shader.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "tests/workloads/vkplay/files.h"

namespace vkplay {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr VkShaderStageFlags kDrawStages =
    VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;

constexpr std::pair<spv::ExecutionModel, VkShaderStageFlagBits> kStages[] = {
    {spv::ExecutionModelVertex, VK_SHADER_STAGE_VERTEX_BIT},
    {spv::ExecutionModelTessellationControl, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
    {spv::ExecutionModelTessellationEvaluation, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
    {spv::ExecutionModelGeometry, VK_SHADER_STAGE_GEOMETRY_BIT},
    {spv::ExecutionModelFragment, VK_SHADER_STAGE_FRAGMENT_BIT},
    {spv::ExecutionModelGLCompute, VK_SHADER_STAGE_COMPUTE_BIT},
    {spv::ExecutionModelTaskEXT, VK_SHADER_STAGE_TASK_BIT_EXT},
    {spv::ExecutionModelMeshEXT, VK_SHADER_STAGE_MESH_BIT_EXT},
    {spv::ExecutionModelRayGenerationKHR, VK_SHADER_STAGE_RAYGEN_BIT_KHR},
    {spv::ExecutionModelAnyHitKHR, VK_SHADER_STAGE_ANY_HIT_BIT_KHR},
    {spv::ExecutionModelClosestHitKHR, VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR},
    {spv::ExecutionModelMissKHR, VK_SHADER_STAGE_MISS_BIT_KHR},
    {spv::ExecutionModelIntersectionKHR, VK_SHADER_STAGE_INTERSECTION_BIT_KHR},
    {spv::ExecutionModelCallableKHR, VK_SHADER_STAGE_CALLABLE_BIT_KHR},
};

std::string_view LiteralString(std::span<const uint32_t> words) {
  const auto* text = reinterpret_cast<const char*>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

// Fills in what the code tells. The stage becomes that of an entry point of the right name among `wanted`.
void Inspect(Shader& shader, VkShaderStageFlags wanted) {
  std::span<const uint32_t> rest = std::span(shader.code).subspan(std::min(kHeaderWords, shader.code.size()));
  while (!rest.empty()) {
    const uint32_t size = rest[0] >> spv::WordCountShift;
    const uint32_t opcode = rest[0] & spv::OpCodeMask;
    if (size == 0 || size > rest.size()) return;
    const std::span<const uint32_t> operands = rest.subspan(1, size - 1);
    rest = rest.subspan(size);

    shader.has_local_size_id |= opcode == spv::OpExecutionModeId;
    shader.has_atomic_add |= opcode == spv::OpAtomicIAdd;
    if (opcode == spv::OpCapability && !operands.empty()) {
      shader.capabilities.push_back(static_cast<spv::Capability>(operands[0]));
    }
    if (opcode != spv::OpEntryPoint || operands.size() < 3) continue;
    if (LiteralString(operands.subspan(2)) != shader.entry) continue;
    for (const auto& [model, stage] : kStages) {
      if (model == operands[0] && (stage & wanted)) shader.stage = stage;
    }
  }
}

std::vector<uint32_t> ReadWords(const std::string& path) {
  const Bytes bytes = ReadFile(path);
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (words.empty()) Fail("can't read " + path);
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

}  // namespace

std::vector<Shader> LoadShaders(std::span<const std::string> files, std::span<const std::string> entries,
                                bool draws) {
  std::vector<Shader> shaders;
  const size_t count = std::max({files.size(), entries.size(), size_t{draws ? 2U : 1U}});
  for (size_t i = 0; i < count; ++i) {
    const std::string& path = files[std::min(i, files.size() - 1)];
    const VkShaderStageFlagBits draw_stage =
        i == 0 ? VK_SHADER_STAGE_VERTEX_BIT : VK_SHADER_STAGE_FRAGMENT_BIT;
    Shader shader{.path = path,
                  .code = ReadWords(path),
                  .entry = i < entries.size() ? entries[i] : "main",
                  .stage = draws ? draw_stage : VK_SHADER_STAGE_COMPUTE_BIT};
    Inspect(shader, (draws ? kDrawStages : ~kDrawStages) & ~StagesOf(shaders));
    if (shader.stage & StagesOf(shaders)) Reject(path + " repeats a stage; is --draw or --entry missing?");
    shaders.push_back(std::move(shader));
  }
  std::ranges::sort(shaders, {}, [](const Shader& shader) {
    return shader.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? VK_SHADER_STAGE_ALL : shader.stage;
  });
  return shaders;
}

VkShaderStageFlags StagesOf(std::span<const Shader> shaders) {
  VkShaderStageFlags stages = 0;
  for (const Shader& shader : shaders) stages |= shader.stage;
  return stages;
}

}  // namespace vkplay
