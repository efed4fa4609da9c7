#include "agent/layer/variants/recipe_writer.h"

#include <algorithm>

#include "agent/layer/dispatch/extensions.h"

namespace shaderlog::agent {
namespace {

// Generated commands name pipelines by their handles, where the layer can't substitute any.
void CheckSubstitutable(const DeviceTraits& traits) {
  if (!traits.generates_commands && !traits.generates_unsupported_commands) return;
  Fail("the device may generate commands that bind it; {}",
       RemedyFor(traits.generates_commands ? VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME
                                           : VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME));
}

// A handle that the layer doesn't know is one that the driver ignores.
template <typename Objects, typename Handle>
void HoldOrClear(const Objects& objects, Handle& handle, Recipe& recipe) {
  if (ObjectHold hold = objects.Hold(handle)) {
    recipe.holds.push_back(std::move(hold));
  } else {
    handle = VK_NULL_HANDLE;
  }
}

void IncludeLibrary(const std::shared_ptr<const Recipe>& library, Recipe& recipe) {
  recipe.libraries.push_back(library);
  recipe.shaders.insert(recipe.shaders.end(), library->shaders.begin(), library->shaders.end());
  recipe.asked_when_made.insert(library->asked_when_made.begin(), library->asked_when_made.end());
  recipe.built_in.insert(library->built_in.begin(), library->built_in.end());
  recipe.discards |= library->discards;
  if (recipe.obstacle.empty()) recipe.obstacle = library->obstacle;
}

}  // namespace

template <typename Copy>
void RecipeWriter::Write(std::span<Creation* const> group, std::span<const VkPipeline> libraries, Copy copy) {
  auto recipe = std::make_shared<Recipe>();
  for (VkPipeline handle : libraries) {
    const auto library = device_.part<Pipelines>().pipelines.Find(handle);
    const VariantCache::Member* member = library ? VariantCache::Member::Of(*library) : nullptr;
    if (member != nullptr) {
      IncludeLibrary(member->cache->recipe(), *recipe);
    } else {
      recipe->obstacle = "one of its libraries is unknown";
    }
  }
  try {
    copy(*recipe);
    CheckSubstitutable(device_.driver().traits);
    for (const Creation* creation : group) KeepStages(creation->stages, *recipe);
  } catch (const Error& error) {
    recipe->obstacle = error.what();
  }
  if (!recipe->obstacle.empty()) {
    recipe->info = {};
    recipe->stages.clear();
    recipe->holds.clear();
    recipe->libraries.clear();
  }
  const auto cache = std::make_shared<VariantCache>(device_, recipe);
  for (size_t i = 0; i < group.size(); ++i) {
    for (const RegisteredShader& shader : group[i]->stages.shaders)
      recipe->shaders.push_back(shader.facts.id);
    if (!recipe->obstacle.empty()) AddProbesNow(group[i]->stages, *recipe);
    group[i]->attachment = std::make_shared<VariantCache::Member>(cache, i);
  }
}

void RecipeWriter::OnPipelineRequested(PipelineInfo info, const PipelineRequest& request,
                                       Creation& creation) {
  Write(std::array{&creation}, request.libraries, [&](Recipe& recipe) {
    recipe.is_library = request.is_library;
    if (request.yields_binaries)
      Fail("the program may make pipelines from its binaries; {}",
           RemedyFor(VK_KHR_PIPELINE_BINARY_EXTENSION_NAME));
    std::visit([&](const auto* typed) { this->CopyInfo(typed, recipe); }, info);
  });
}

void RecipeWriter::CopyInfo(const VkComputePipelineCreateInfo* info, Recipe& recipe) const {
  VkComputePipelineCreateInfo& copy = recipe.memory.Copy(*info);
  HoldOrClear(device_.part<Pipelines>().shared.layouts, copy.layout, recipe);
  recipe.info = &copy;
}

void RecipeWriter::CopyInfo(const VkGraphicsPipelineCreateInfo* info, Recipe& recipe) const {
  const auto subpasses = render_passes_.Find(info->renderPass);
  const GraphicsState state(*info, subpasses ? std::span(*subpasses) : std::span<const SubpassAttachments>(),
                            recipe.discards);
  VkGraphicsPipelineCreateInfo& copy = recipe.memory.Copy(*info, state);
  HoldOrClear(device_.part<Pipelines>().shared.layouts, copy.layout, recipe);
  HoldOrClear(device_.part<Pipelines>().shared.render_passes, copy.renderPass, recipe);
  recipe.discards = state.discards();
  recipe.info = &copy;
}

void RecipeWriter::CopyInfo(const VkRayTracingPipelineCreateInfoKHR* /*info*/, Recipe& /*recipe*/) {
  Fail("it traces rays, and the program's binding tables would fit no other pipeline");
}

// Shaders that are linked must be bound together, so they share one recipe. A call links at most one group.
void RecipeWriter::OnShaderObjectsRequested(std::span<const VkShaderCreateInfoEXT> infos,
                                            std::span<Creation> creations) {
  std::vector<VkShaderCreateInfoEXT> linked_infos;
  std::vector<Creation*> linked;
  for (size_t i = 0; i < infos.size(); ++i) {
    if ((infos[i].flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT) != 0) {
      linked_infos.push_back(infos[i]);
      linked.push_back(&creations[i]);
    } else {
      WriteShaderObjects(infos.subspan(i, 1), std::array{&creations[i]});
    }
  }
  if (!linked.empty()) WriteShaderObjects(linked_infos, linked);
}

void RecipeWriter::WriteShaderObjects(std::span<const VkShaderCreateInfoEXT> infos,
                                      std::span<Creation* const> group) {
  Write(group, {}, [&](Recipe& recipe) {
    recipe.info = recipe.memory.Copy(infos);
    for (const VkShaderCreateInfoEXT& info : infos) {
      for (VkDescriptorSetLayout layout : std::span(info.pSetLayouts, info.setLayoutCount))
        recipe.holds.push_back(device_.part<Pipelines>().shared.set_layouts.Hold(layout));
    }
  });
}

void RecipeWriter::KeepStages(const RegisteredStages& stages, Recipe& recipe) {
  if (stages.shaders.size() != stages.requests) Fail("it has a stage that is unknown, or has no SPIR-V");
  for (RegisteredShader& shader : recipe.stages.emplace_back(stages).shaders) {
    shader.module = Intern(shader.module);
    shader.facts.code = nullptr;
  }
}

void RecipeWriter::AddProbesNow(RegisteredStages& stages, Recipe& recipe) const {
  const std::shared_ptr<const Plan> plan = plan_.Get();
  ShaderRegistry& registry = device_.capture().shaders();
  for (RegisteredShader& shader : stages.shaders) {
    const Probes probes = registry.ProbesFor(shader.facts.id, plan->probes, plan->shaders, std::nullopt);
    if (!probes.RewriteShaders()) continue;
    recipe.asked_when_made[shader.facts.id] = probes;
    shader.facts = registry.AddProbes(shader.source(), shader.facts, probes);
    if (shader.facts.probes.RewriteShaders()) recipe.built_in[shader.facts.id] = shader.facts.probes;
  }
}

std::shared_ptr<ShaderModule> RecipeWriter::Intern(const std::shared_ptr<ShaderModule>& module) {
  const MutexLock lock(mutex_);
  if (modules_.size() >= next_sweep_) {
    std::erase_if(modules_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * modules_.size() + 64;
  }
  std::weak_ptr<ShaderModule>& known = modules_[module->hash];
  if (auto first = known.lock()) return first;
  known = module;
  return module;
}

void RecipeWriter::OnRenderPassCreated(VkRenderPass pass, const VkRenderPassCreateInfo& info) {
  render_passes_.Insert(pass, std::make_shared<std::vector<SubpassAttachments>>(AttachmentsOf(info)));
}

void RecipeWriter::OnRenderPass2Created(VkRenderPass pass, const VkRenderPassCreateInfo2& info) {
  render_passes_.Insert(pass, std::make_shared<std::vector<SubpassAttachments>>(AttachmentsOf(info)));
}

void RecipeWriter::OnRenderPassDestroying(VkRenderPass pass) { render_passes_.Erase(pass); }

}  // namespace shaderlog::agent
