#include "agent/layer/pipelines/shader_module.h"

#include "agent/layer/pipelines/pipelines.h"
#include "lib/base/hash.h"

namespace shaderlog::agent {
namespace {

VkResult CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  Device& device = Device::Of(handle);
  auto state = std::make_shared<ShaderModule>(info->pCode, info->codeSize);
  const VkResult result = device.next().CreateShaderModule(handle, info, allocator, module);
  if (result == VK_SUCCESS) device.part<Pipelines>().modules.Insert(*module, std::move(state));
  return result;
}

void DestroyShaderModule(VkDevice handle, VkShaderModule module, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().modules.Erase(module);
  device.next().DestroyShaderModule(handle, module, allocator);
}

}  // namespace

ShaderModule::ShaderModule(const void* words, size_t bytes)
    : code(static_cast<const uint32_t*>(words), static_cast<const uint32_t*>(words) + bytes / 4),
      hash(Hash(AsBytes(code))) {}

void ShaderModule::Name(std::string_view name, ShaderRegistry& registry) {
  const MutexLock lock(mutex_);
  name_ = name;
  for (const auto& [shader, rewritten] : shaders_) registry.Name(shader, name_);
}

void ShaderModule::AddShader(ShaderId shader, ShaderRegistry& registry) {
  const MutexLock lock(mutex_);
  shaders_.try_emplace(shader);
  registry.Name(shader, name_);
}

SharedCode ShaderModule::Rewrite(const ShaderSource& source, const ShaderFacts& facts) {
  if (facts.probes.RewriteShaders()) return ShaderRegistry::Rewrite(source, facts);
  {
    const MutexLock lock(mutex_);
    if (const SharedCode& kept = shaders_[facts.id]) return kept;
  }
  SharedCode rewritten = ShaderRegistry::Rewrite(source, facts);
  const MutexLock lock(mutex_);
  return shaders_[facts.id] = std::move(rewritten);
}

Hooks ShaderModuleHooks() {
  return {SHADERLOG_HOOK(CreateShaderModule), SHADERLOG_HOOK(DestroyShaderModule)};
}

}  // namespace shaderlog::agent
