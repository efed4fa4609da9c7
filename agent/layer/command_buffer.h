#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_set>

#include "agent/layer/device.h"
#include "agent/layer/recording.h"

namespace shaderlog::agent {

// The layer's side of one command buffer. Like the buffer, it is for one thread at a time.
class CommandBuffer {
 public:
  static CommandBuffer& Of(VkCommandBuffer handle) {
    thread_local ObjectMap<VkCommandBuffer, CommandBuffer>::Cache cache;
    return *All().Find(handle, cache);
  }
  static ObjectMap<VkCommandBuffer, CommandBuffer>& All();

  CommandBuffer(Device& device, VkCommandBuffer handle);

  Device& device() const { return device_; }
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
  // Both add to the recording's trail.
  template <typename What>
  void Note(const What& what) const {
    if (recording_) recording_->trail.events.push_back({recording_->steps.size(), what});
  }
  template <typename Operation>
  void NoteOperation(Operation operation) const {
    if (!recording_) return;
    recording_->trail.operations.emplace_back(std::move(operation));
    Note(Trail::Operation{recording_->trail.operations.size() - 1});
  }
  // Bindings and pushed values are undefined after executing secondaries.
  void ForgetState();

  void BindPipeline(VkPipelineBindPoint point, std::shared_ptr<const Program> pipeline);
  // Null unbinds the stage.
  void BindShader(VkShaderStageFlagBits stage, std::shared_ptr<const Program> shader);
  // Returns false, having done nothing, if the layout is unknown.
  bool Push(VkPipelineLayout layout, uint32_t offset, uint32_t size, const void* values);
  void Push(const PushLayout& layout, uint32_t offset, uint32_t size, const void* values,
            VkPipelineLayout through = VK_NULL_HANDLE);

  // Has `record` pass a dispatch, draw or trace on to the driver, with its slot's address pushed if it needs
  // one.
  template <typename Record>
  void RecordWork(const Work& work, Record record) {
    const Program* program = BoundFor(work.type);
    if (!PrepareWork(work, program)) return;
    record();
    if (program != nullptr && program->needs().needs_slot())
      pushes_.Restore(handle_, *program->needs().push_layout);
  }

 private:
  enum BindPoint : uint8_t { kGraphics, kCompute, kRayTracing };

  const Program* BoundFor(CommandType type);
  void Bind(BindPoint point, std::shared_ptr<const Program> program);
  bool PrepareWork(const Work& work, const Program* program);
  void PushSlotAddress(const ProgramNeeds& needs, uint64_t address) const;

  Device& device_;
  VkCommandBuffer handle_;
  std::shared_ptr<Recording> recording_;
  size_t usual_steps_ = 0;  // As many as the last recording had.
  size_t usual_events_ = 0;
  bool is_broken_ = false;
  std::array<const Program*, 3> bound_{};
  std::map<VkShaderStageFlagBits, std::shared_ptr<const Program>>
      graphics_shaders_;  // Not yet in bound_ if it is null.
  PushState pushes_;
  ObjectMap<VkPipelineLayout, const PushLayout>::Cache layout_cache_;
};

struct CommandPool {
  void FreeAll();

  std::unordered_set<VkCommandBuffer> buffers;
};

}  // namespace shaderlog::agent
