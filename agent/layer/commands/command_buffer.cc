#include "agent/layer/commands/command_buffer.h"

namespace shaderlog::agent {

ObjectMap<VkCommandBuffer, CommandBuffer>& CommandBuffer::All() {
  static auto* buffers =
      new ObjectMap<VkCommandBuffer, CommandBuffer>;  // Outlives the program's static destructors.
  return *buffers;
}

CommandBuffer::CommandBuffer(Device& device, VkCommandBuffer handle)
    : device_(device),
      pipelines_(device.part<Pipelines>()),
      handle_(handle),
      pushes_(handle, device.driver().traits.push_constant_bytes) {}

void CommandBuffer::Begin(VkCommandBufferUsageFlags usage) {
  Reset();
  recording_ = std::make_shared<Recording>(pipelines_.slots);
  recording_->steps.reserve(usual_steps_);
  recording_->allows_simultaneous_use = (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
  is_broken_ = false;
  ForgetState();
}

void CommandBuffer::Reset() {
  if (!recording_) return;
  usual_steps_ = recording_->steps.size();
  recording_.reset();
}

void CommandBuffer::ForgetState() {
  bound_ = {};
  graphics_shaders_.clear();
  pushes_.Forget();
}

void CommandBuffer::BindPipeline(VkPipelineBindPoint point, VkPipeline handle) {
  std::shared_ptr<const ShaderSet> pipeline = pipelines_.pipelines.Find(handle);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
    Bind(kCompute, std::move(pipeline));
  else if (point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
    Bind(kRayTracing, std::move(pipeline));
  else if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
    graphics_shaders_.clear();
    Bind(kGraphics, std::move(pipeline));
  }
}

#ifdef VK_EXT_shader_object
void CommandBuffer::BindShader(VkShaderStageFlagBits stage, VkShaderEXT handle) {
  std::shared_ptr<const ShaderSet> shader = pipelines_.shader_objects.Find(handle);
  if (stage == VK_SHADER_STAGE_COMPUTE_BIT) return Bind(kCompute, std::move(shader));
  bound_[kGraphics] = nullptr;
  if (shader) {
    graphics_shaders_[stage] = std::move(shader);
  } else {
    graphics_shaders_.erase(stage);
  }
}
#endif

void CommandBuffer::Bind(BindPoint point, std::shared_ptr<const ShaderSet> shaders) {
  bound_[point] = recording_ ? shaders.get() : nullptr;
  if (bound_[point] == nullptr) return;
  recording_->shader_sets.push_back(std::move(shaders));
  // A command newer than the layer would otherwise run these shaders with an undefined address.
  if (const ShaderSetNeeds& needs = bound_[point]->needs(); needs.logs) {
    pushes_.PushSlotAddress(*needs.push_layout, 0);
    pushes_.UndoSlotAddress(*needs.push_layout);
  }
}

bool CommandBuffer::Push(VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                         const void* values) {
  const PushLayout* pushes = pipelines_.layouts.Find(layout, layout_cache_);
  if (pushes != nullptr) pushes_.Push(*pushes, stages, offset, size, values, layout);
  return pushes != nullptr;
}

void CommandBuffer::Push(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                         const void* values) {
  pushes_.Push(layout, stages, offset, size, values);
}

const ShaderSet* CommandBuffer::BoundFor(CommandType type) {
  if (type == CommandType::kDispatch) return bound_[kCompute];
  if (type == CommandType::kTraceRays) return bound_[kRayTracing];
  if (bound_[kGraphics] == nullptr && !graphics_shaders_.empty()) {
    ShaderSetNeeds together;
    for (const auto& [stage, shader] : graphics_shaders_) together.Include(shader->needs());
    Bind(kGraphics, std::make_shared<ShaderSet>(std::move(together)));
  }
  return bound_[kGraphics];
}

bool CommandBuffer::PrepareWork(const Work& work, const ShaderSet* shaders) {
  if (shaders != nullptr && shaders->needs().push_layout != nullptr)
    pushes_.PrepareFor(*shaders->needs().push_layout);
  if (shaders == nullptr || !shaders->needs().needs_slot()) {
    Add(Recording::Action{work, shaders});
    return true;
  }
  const ShaderSetNeeds& needs = shaders->needs();
  SlotRef slot;
  device_.Guard([&] {
    slot = recording_->slots.Add(needs.reads_copied_pushes ? pushes_.words() : std::span<uint32_t>());
  });
  // With no slot a shader merely doesn't log, unless its push constants were to be there.
  if (slot.slot == nullptr && needs.reads_copied_pushes) {
    is_broken_ = true;
    return false;
  }
  pushes_.PushSlotAddress(*needs.push_layout, slot.address);
  Add(Recording::Action{work, shaders, needs.logs ? slot.slot : nullptr});
  return true;
}

}  // namespace shaderlog::agent
