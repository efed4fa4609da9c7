#pragma once

#include <array>
#include <map>
#include <memory>

#include "agent/layer/commands/push_state.h"
#include "agent/layer/commands/recording.h"
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {

// The layer's state for one command buffer. Like the command buffer, it is for one thread at a time.
class CommandBuffer {
 public:
  static CommandBuffer& Of(VkCommandBuffer handle) {
    thread_local ObjectMap<VkCommandBuffer, CommandBuffer>::Cache cache;
    return *All().Find(handle, cache);
  }
  static ObjectMap<VkCommandBuffer, CommandBuffer>& All();

  CommandBuffer(Device& device, VkCommandBuffer handle);

  Device& device() const { return device_; }
  const DeviceFunctions& next() const { return device_.next(); }
  VkCommandBuffer handle() const { return handle_; }
  // What features keep for it from one recording to the next.
  TypeMap& attachments() const { return attachments_; }
  // Null unless it has been begun since it was last reset.
  const std::shared_ptr<Recording>& recording() const { return recording_; }
  // Whether a command had to be left out for lack of memory, which the program must be told.
  bool is_broken() const { return is_broken_; }

  void Begin(VkCommandBufferUsageFlags usage);
  void Reset();
  template <typename Step>
  void Add(Step step) {
    if (recording_) device_.Guard([&] { recording_->Add(std::move(step)); });
  }
  // Calls a method of each CommandObserver with this command buffer, if it has a recording.
  template <typename Method, typename... Args>
  void Notify(Method method, const Args&... args) {
    if (recording_) device_.Notify(method, *this, args...);
  }

  // Bindings and pushed values are undefined after executing secondaries.
  void ForgetState();

  void BindPipeline(VkPipelineBindPoint point, VkPipeline handle);
#ifdef VK_EXT_shader_object
  // A null handle unbinds the stage.
  void BindShader(VkShaderStageFlagBits stage, VkShaderEXT handle);
#endif
  // Returns false, having done nothing, if the layout is unknown.
  bool Push(VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
            const void* values);
  void Push(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
            const void* values);

  // Calls `record` to pass a dispatch, draw or ray trace on to the driver. If its shaders need a slot, this
  // pushes the slot's address first, and restores the program's push constants afterwards.
  template <typename Record>
  void RecordWork(const Work& work, Record record) {
    const ShaderSet* shaders = BoundFor(work.type);
    if (!PrepareWork(work, shaders)) return;
    record();
    if (shaders != nullptr && shaders->needs().needs_slot())
      pushes_.UndoSlotAddress(*shaders->needs().push_layout);
  }

 private:
  enum BindPoint : uint8_t { kGraphics, kCompute, kRayTracing };

  const ShaderSet* BoundFor(CommandType type);
  void Bind(BindPoint point, std::shared_ptr<const ShaderSet> shaders);
  bool PrepareWork(const Work& work, const ShaderSet* shaders);

  Device& device_;
  Pipelines& pipelines_;
  VkCommandBuffer handle_;
  std::shared_ptr<Recording> recording_;
  size_t usual_steps_ = 0;  // As many as the last recording had.
  bool is_broken_ = false;
  std::array<const ShaderSet*, 3> bound_{};
  std::map<VkShaderStageFlagBits, std::shared_ptr<const ShaderSet>>
      graphics_shaders_;  // Not yet in bound_ if it is null.
  mutable TypeMap attachments_;
  PushState pushes_;
  ObjectMap<VkPipelineLayout, const PushLayout>::Cache layout_cache_;
};

}  // namespace shaderlog::agent
