#include "agent/layer/variants/variant.h"

#include <algorithm>

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/pipelines/compile_timer.h"

namespace shaderlog::agent {
namespace {

// A recipe whose shaders have been given their probes, but not compiled.
struct ProbedRecipe {
  const Recipe* recipe;
  std::vector<RegisteredStages> stages;
  std::vector<ProbedRecipe> libraries;
  ShaderProbes probes;  // Those that found a place, in its libraries too.
};

ProbedRecipe AddProbesTo(Device& device, const Recipe& recipe, Build& build) {
  ProbedRecipe probed{&recipe, recipe.stages};
  for (RegisteredStages& stages : probed.stages) {
    for (RegisteredShader& shader : stages.shaders) {
      const auto wanted = build.wanted.find(shader.facts.id);
      if (wanted == build.wanted.end()) continue;
      shader.facts = device.capture().shaders().AddProbes(shader.source(), shader.facts, wanted->second);
      std::ranges::copy(shader.facts.remarks, std::back_inserter(build.remarks));
      if (shader.facts.probes.RewriteShaders()) probed.probes[shader.facts.id] = shader.facts.probes;
    }
  }
  for (const auto& library : recipe.libraries) {
    const ShaderProbes& its = probed.libraries.emplace_back(AddProbesTo(device, *library, build)).probes;
    probed.probes.insert(its.begin(), its.end());
  }
  return probed;
}

void ReportFailure(ShaderRegistry& registry, const ProbedRecipe& probed, std::string_view reason) {
  for (const RegisteredStages& stages : probed.stages) {
    for (const RegisteredShader& shader : stages.shaders) {
      if (shader.facts.probes.RewriteShaders()) registry.ReportUnprobed(shader.facts, reason);
    }
  }
  for (const ProbedRecipe& library : probed.libraries) ReportFailure(registry, library, reason);
}

std::span<const uint32_t> CodeOf(const RegisteredShader& shader, const RewrittenStages& rewritten) {
  const std::vector<uint32_t>& code = rewritten.code[shader.request];
  return code.empty() ? shader.module->code : code;
}

void CheckAccepted(VkResult result) {
  if (result != VK_SUCCESS) throw Error(RefusalBy(result));
}

// A pipeline's stages, with modules that last as long as this does.
class TemporaryStages {
 public:
  explicit TemporaryStages(const Driver& driver) : driver_(driver) {}
  TemporaryStages(const TemporaryStages&) = delete;
  TemporaryStages& operator=(const TemporaryStages&) = delete;
  ~TemporaryStages() {
    for (const auto& stage : stages_) driver_.next.DestroyShaderModule(driver_.device, stage.module, nullptr);
  }

  void Add(const VkPipelineShaderStageCreateInfo& original, std::span<const uint32_t> code) {
    VkPipelineShaderStageCreateInfo& stage = stages_.emplace_back(original);
    stage.module = VK_NULL_HANDLE;
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size_bytes(), code.data()};
    CheckAccepted(driver_.next.CreateShaderModule(driver_.device, &info, nullptr, &stage.module));
  }

  const VkPipelineShaderStageCreateInfo* data() const { return stages_.data(); }

 private:
  const Driver& driver_;
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
};

// A variant is always compiled, and stands alone.
template <typename Info>
void DropHints(Info& info, ChainEditor& chain) {
  constexpr VkPipelineCreateFlags kHints = VK_PIPELINE_CREATE_DERIVATIVE_BIT |
                                           VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                                           VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
  info.flags &= ~kHints;
  info.basePipelineHandle = VK_NULL_HANDLE;
  info.basePipelineIndex = -1;
  if (auto* wider =
          chain.Edit<VkPipelineCreateFlags2CreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO))
    wider->flags &= ~VkPipelineCreateFlags2{kHints};
}

// Makes one variant. The program's pipeline cache may be in use on another thread, so it goes without.
class Compiler {
 public:
  Compiler(Device& device, const ProbedRecipe& probed)
      : device_(device), driver_(device.driver()), probed_(probed) {}

  std::shared_ptr<const Variant> Compile() {
    const Recipe& recipe = *probed_.recipe;
    const bool has_objects = std::holds_alternative<std::span<const VkShaderCreateInfoEXT>>(recipe.info);
    variant_ =
        std::make_shared<Variant>(driver_, has_objects ? VK_OBJECT_TYPE_SHADER_EXT : VK_OBJECT_TYPE_PIPELINE);
    variant_->probes = probed_.probes;
    variant_->holds = recipe.holds;
    variant_->handles.resize(probed_.stages.size());
    for (const RegisteredStages& stages : probed_.stages)
      variant_->needs.push_back(rewritten_.emplace_back(RewriteStages(device_, stages)).needs);
    for (const ProbedRecipe& library : probed_.libraries)
      variant_->needs[0].Include(variant_->libraries.emplace_back(FindOrCompile(library))->needs[0]);
    ShaderSetNeeds all;
    for (const ShaderSetNeeds& needs : variant_->needs) all.Include(needs);
    const TimedCompile timed(device_, all);
    std::visit([this](const auto& info) { this->Create(info); }, recipe.info);
    return variant_;
  }

 private:
  std::shared_ptr<const Variant> FindOrCompile(const ProbedRecipe& library) {
    const Recipe& recipe = *library.recipe;
    const MutexLock lock(recipe.library_mutex);
    std::shared_ptr<const Variant> variant = recipe.library_variant.lock();
    if (!variant || variant->probes != library.probes)
      recipe.library_variant = variant = Compiler(device_, library).Compile();
    return variant;
  }

  static void Create(std::monostate /*none*/) { Fail("it can't be made again"); }

  void Create(const VkComputePipelineCreateInfo* original) {
    VkComputePipelineCreateInfo info = *original;
    ChainEditor chain(info.pNext);
    DropHints(info, chain);
    TemporaryStages stages(driver_);
    stages.Add(info.stage, CodeOf(probed_.stages[0].shaders[0], rewritten_[0]));
    info.stage = *stages.data();
    CreatePipeline(driver_.next.CreateComputePipelines, info);
  }

  void Create(const VkGraphicsPipelineCreateInfo* original) {
    VkGraphicsPipelineCreateInfo info = *original;
    ChainEditor chain(info.pNext);
    DropHints(info, chain);
    TemporaryStages stages(driver_);
    for (const RegisteredShader& shader : probed_.stages[0].shaders)
      stages.Add(info.pStages[shader.request], CodeOf(shader, rewritten_[0]));
    info.pStages = stages.data();
    std::vector<VkPipeline> libraries;
    for (const auto& library : variant_->libraries)
      libraries.push_back(reinterpret_cast<VkPipeline>(library->handles[0]));
    if (auto* linked =
            chain.Edit<VkPipelineLibraryCreateInfoKHR>(VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR))
      linked->pLibraries = libraries.data();
    CreatePipeline(driver_.next.CreateGraphicsPipelines, info);
  }

  void CreatePipeline(auto create, const auto& info) {
    VkPipeline pipeline = VK_NULL_HANDLE;
    CheckAccepted(create(driver_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    variant_->handles[0] = reinterpret_cast<uint64_t>(pipeline);
  }

  void Create(std::span<const VkShaderCreateInfoEXT> originals) {
    std::vector<VkShaderCreateInfoEXT> infos(originals.begin(), originals.end());
    for (size_t i = 0; i < infos.size(); ++i) {
      const std::span<const uint32_t> code = CodeOf(probed_.stages[i].shaders[0], rewritten_[i]);
      infos[i].codeSize = code.size_bytes();
      infos[i].pCode = code.data();
      probed_.stages[i].layout->WriteRangesTo(infos[i]);
    }
    std::vector<VkShaderEXT> shaders(infos.size());
    const VkResult result = driver_.next.CreateShadersEXT(driver_.device, static_cast<uint32_t>(infos.size()),
                                                          infos.data(), nullptr, shaders.data());
    for (size_t i = 0; i < shaders.size(); ++i) variant_->handles[i] = reinterpret_cast<uint64_t>(shaders[i]);
    CheckAccepted(result);
  }

  Device& device_;
  const Driver& driver_;
  const ProbedRecipe& probed_;
  std::vector<RewrittenStages> rewritten_;
  std::shared_ptr<Variant> variant_;
};

}  // namespace

Variant::~Variant() {
  for (const uint64_t handle : handles) {
    if (type == VK_OBJECT_TYPE_PIPELINE) {
      driver.next.DestroyPipeline(driver.device, reinterpret_cast<VkPipeline>(handle), nullptr);
    } else {
      driver.next.DestroyShaderEXT(driver.device, reinterpret_cast<VkShaderEXT>(handle), nullptr);
    }
  }
}

Build BuildVariant(Device& device, const Recipe& recipe, ShaderProbes wanted) {
  Build build{std::move(wanted)};
  if (!recipe.obstacle.empty()) {
    if (!Includes(recipe.asked_when_made, build.wanted)) build.failure = recipe.obstacle;
    return build;
  }
  const ProbedRecipe probed = AddProbesTo(device, recipe, build);
  if (probed.probes.empty()) return build;
  try {
    build.variant = Compiler(device, probed).Compile();
  } catch (const Error& error) {
    build.failure = error.what();
    ReportFailure(device.capture().shaders(), probed, build.failure);
  }
  return build;
}

}  // namespace shaderlog::agent
