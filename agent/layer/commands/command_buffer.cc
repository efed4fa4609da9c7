#include "agent/layer/commands/command_buffer.h"

#include "agent/layer/dispatch/extensions.h"

namespace shaderlog::agent {

namespace {

ObjectMap<VkCommandBuffer, CommandBuffer>& AllCommandBuffers() {
  static auto* buffers =
      new ObjectMap<VkCommandBuffer, CommandBuffer>;  // Outlives the program's static destructors.
  return *buffers;
}

}  // namespace

void CommandBuffer::Register(Device& device, VkCommandBuffer handle) {
  const auto state = std::make_shared<CommandBuffer>(device, handle);
  AllCommandBuffers().Insert(handle, state);
  Shortcut& shortcut = ShortcutFor(handle);
  VkCommandBuffer owner = VK_NULL_HANDLE;
  if (shortcut.handle.compare_exchange_strong(owner, handle) || owner == handle) shortcut.state = state.get();
}

void CommandBuffer::Unregister(VkCommandBuffer handle) {
  VkCommandBuffer owner = handle;
  ShortcutFor(handle).handle.compare_exchange_strong(owner, VK_NULL_HANDLE);
  AllCommandBuffers().Erase(handle);
}

[[gnu::noinline]] CommandBuffer& CommandBuffer::LookUp(VkCommandBuffer handle) {
  thread_local ObjectMap<VkCommandBuffer, CommandBuffer>::Cache cache;
  return *AllCommandBuffers().Find(handle, cache);
}

CommandBuffer::CommandBuffer(Device& device, VkCommandBuffer handle)
    : device_(device),
      next_(device.next()),
      pipelines_(device.part<Pipelines>()),
      handle_(handle),
      is_observed_(device.HasObservers<CommandObserver>()),
      push_constants_(handle, device.driver().traits.push_constant_bytes),
      push_data_(handle, device.driver().traits.push_data_bytes) {}

void CommandBuffer::Begin(VkCommandBufferUsageFlags usage) {
  Reset();
  recording_ = std::make_shared<Recording>(pipelines_.slots);
  recording_->steps.reserve(usual_steps_);
  recording_->is_one_time = (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
  recording_->allows_simultaneous_use = (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
  failure_ = VK_SUCCESS;
  ForgetState();
}

void CommandBuffer::Reset() {
  if (!recording_) return;
  usual_steps_ = recording_->steps.size();
  recording_.reset();
}

void CommandBuffer::ForgetState() {
  bound_ = {};
  graphics_shaders_ = {};
  push_constants_.Forget();
  push_data_.Forget();
}

void CommandBuffer::NoteUnknownPush() {
  push_constants_.NoteUnknownPush();
  push_data_.NoteUnknownPush();
}

void CommandBuffer::BindPipeline(VkPipelineBindPoint point, std::shared_ptr<const ShaderSet> shaders) {
  const ShaderSet* pipeline = Keep(std::move(shaders));
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) bound_[kCompute] = pipeline;
  if (point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR) bound_[kRayTracing] = pipeline;
  if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
    bound_[kGraphics] = pipeline;
    graphics_shaders_ = {};
  }
}

void CommandBuffer::BindShader(VkShaderStageFlagBits flag, std::shared_ptr<const ShaderSet> shaders) {
  const std::optional<Stage> stage = StageOf(flag);
  if (stage == Stage::kCompute) {
    bound_[kCompute] = Keep(std::move(shaders));
  } else if (stage && *stage <= Stage::kFragment) {
    bound_[kGraphics] = nullptr;
    graphics_shaders_[static_cast<size_t>(*stage)] = Keep(std::move(shaders));
  }
}

const ShaderSet* CommandBuffer::Keep(std::shared_ptr<const ShaderSet> shaders) {
  return recording_ && shaders ? recording_->shader_sets.emplace_back(std::move(shaders)).get() : nullptr;
}

void CommandBuffer::Push(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                         const void* values) {
  PushesFor(layout).Push(layout, stages, offset, size, values);
}

const ShaderSet* CommandBuffer::JoinGraphicsShaders() {
  ShaderSetNeeds together;
  for (const ShaderSet* shader : graphics_shaders_) {
    if (shader != nullptr) together.Include(shader->needs());
  }
  if (together.push_layout != nullptr)
    bound_[kGraphics] = Keep(std::make_shared<ShaderSet>(std::move(together)));
  return bound_[kGraphics];
}

SlotRef CommandBuffer::AddSlot(const ShaderSetNeeds& needs) {
  SlotRef slot;
  device_.Guard([&] {
    slot = recording_->slots.Add(needs.reads_copied_pushes ? PushesFor(*needs.push_layout).words()
                                                           : std::span<uint32_t>());
  });
  return slot;
}

bool CommandBuffer::CanRun(const ShaderSetNeeds& needs, const SlotRef& slot) {
  // With no slot a shader merely doesn't log, unless its push constants were to be there.
  if (slot.slot == nullptr && needs.reads_copied_pushes) {
    failure_ = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return false;
  }
  if (!needs.pins_tail || !PushesFor(*needs.push_layout).has_pushed_tail()) return true;
  ReportContestedTail(*needs.push_layout);
  return false;
}

void CommandBuffer::ReportContestedTail(const PushLayout& layout) {
  device_.capture().notices().Add(
      "capture",
      fmt::format("a command was left out: one of its shaders uses the last 8 bytes of push {}, which "
                  "another needs in order to log; leave them free, or {}",
                  layout.is_push_data() ? "data" : "constants",
                  layout.is_push_data() ? RemedyFor(VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME)
                                        : "make one whole pipeline of the shaders"));
}

void OnHookFailed(VkCommandBuffer commands) noexcept {
  if (const auto state = AllCommandBuffers().Find(commands)) state->SetFailure(VK_ERROR_OUT_OF_HOST_MEMORY);
}

}  // namespace shaderlog::agent
