#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "agent/layer/commands/push_state.h"
#include "agent/layer/commands/recording.h"
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {

class CommandObserver;

// A pipeline or shader object that is about to be bound.
struct Binding {
  uint64_t handle = 0;
  std::shared_ptr<const ShaderSet> shaders;  // Null if the handle is null or unknown.
};

// The layer's state for one command buffer. Like the command buffer, it is for one thread at a time.
class CommandBuffer {
 public:
  static CommandBuffer& Of(VkCommandBuffer handle) {
    const Shortcut& shortcut = ShortcutFor(handle);
    return shortcut.handle.load(std::memory_order_relaxed) == handle ? *shortcut.state : LookUp(handle);
  }
  // These follow the driver's allocating it, and precede its freeing.
  static void Register(Device& device, VkCommandBuffer handle);
  static void Unregister(VkCommandBuffer handle);

  CommandBuffer(Device& device, VkCommandBuffer handle);

  Device& device() const { return device_; }
  const DeviceFunctions& next() const { return next_; }
  const Pipelines& pipelines() const { return pipelines_; }
  VkCommandBuffer handle() const { return handle_; }
  // What features keep for it from one recording to the next.
  TypeMap& attachments() const { return attachments_; }
  // Null unless it has been begun since it was last reset.
  const std::shared_ptr<Recording>& recording() const { return recording_; }
  // An error for vkEndCommandBuffer, if a command had to be left out for lack of memory.
  VkResult failure() const { return failure_; }
  void SetFailure(VkResult failure) { failure_ = failure; }

  void Begin(VkCommandBufferUsageFlags usage);
  void Reset();
  template <typename Step>
  void Add(Step step) {
    if (recording_) device_.Guard([&] { recording_->Add(std::move(step)); });
  }
  // Calls a method of each CommandObserver with this command buffer, if it has a recording.
  template <typename Method, typename... Args>
  void Notify(Method method, const Args&... args) {
    if (is_observed_ && recording_) device_.Notify(method, *this, args...);
  }

  // Bindings and pushed values are undefined after executing secondaries.
  void ForgetState();
  void NoteUnknownPush();

  void BindPipeline(VkPipelineBindPoint point, std::shared_ptr<const ShaderSet> shaders);
  // Null unbinds the stage.
  void BindShader(VkShaderStageFlagBits flag, std::shared_ptr<const ShaderSet> shaders);
  // Returns false, having done nothing, if the layout is unknown.
  bool Push(VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
            const void* values) {
    const PushLayout* pushes = pipelines_.layouts.Find(layout, layout_cache_);
    if (pushes != nullptr) push_constants_.Push(*pushes, stages, offset, size, values, layout);
    return pushes != nullptr;
  }
  void Push(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
            const void* values);
  // Undoes the push constants of a feature's own dispatch.
  void RestorePushConstants() const { push_constants_.Restore(); }

  // Null if nothing is bound.
  const ShaderSet* BoundFor(CommandType type) {
    if (type == CommandType::kDispatch) return bound_[kCompute];
    if (type == CommandType::kTraceRays) return bound_[kRayTracing];
    return bound_[kGraphics] != nullptr ? bound_[kGraphics] : JoinGraphicsShaders();
  }
  // Keeps the shaders alive with the recording. Null if there is none.
  const ShaderSet* Keep(std::shared_ptr<const ShaderSet> shaders);

  // Calls `record` to pass a command on to the driver. If `shaders` need a slot, this first pushes the
  // address of the given one or a new one, and restores the program's push constants afterwards. Returns the
  // slot if the shaders log. It stays turned off unless it becomes part of an Action.
  template <typename Record>
  Slot* WithSlot(const ShaderSet* shaders, Record record, std::optional<SlotRef> slot = std::nullopt) {
    const PushLayout* layout = shaders != nullptr ? shaders->needs().push_layout : nullptr;
    if (layout != nullptr) PushesFor(*layout).PrepareFor(*layout);
    if (layout == nullptr || !shaders->needs().needs_slot()) {
      record();
      return nullptr;
    }
    if (!slot) slot = AddSlot(shaders->needs());
    if (!CanRun(shaders->needs(), *slot)) return nullptr;
    PushesFor(*layout).PushSlotAddress(*layout, slot->address);
    record();
    PushesFor(*layout).UndoSlotAddress(*layout);
    return shaders->needs().logs ? slot->slot : nullptr;
  }

  // The same for a dispatch, draw or ray trace, which becomes a step of the recording.
  template <typename Record>
  void RecordWork(const Work& work, const ShaderSet* shaders, Record record,
                  std::optional<SlotRef> slot = std::nullopt) {
    Slot* logging = WithSlot(shaders, record, slot);
    if (recording_) device_.Guard([&] { recording_->AddAction(work, shaders, logging); });
  }

  // Says that a command is left out, since one of its shaders needs the slot's address where another needs
  // the program's pushes. Either would follow a wild pointer.
  void ReportContestedTail(const PushLayout& layout);

 private:
  enum BindPoint : uint8_t { kGraphics, kCompute, kRayTracing };

  // Every command's hook starts by finding its command buffer. So each one that is registered claims the
  // shortcut that its handle hashes to, if that is free. Only the thread that has the command buffer reads
  // `state`.
  struct Shortcut {
    std::atomic<VkCommandBuffer> handle;
    CommandBuffer* state;
  };
  static constexpr uint32_t kShortcutBits = 12;

  static Shortcut& ShortcutFor(VkCommandBuffer handle) {
    static constinit std::array<Shortcut, 1U << kShortcutBits> shortcuts{};
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return shortcuts[reinterpret_cast<uintptr_t>(handle) * kGoldenRatio >> (64 - kShortcutBits)];
  }
  static CommandBuffer& LookUp(VkCommandBuffer handle);

  // One kind of push invalidates the other, so work gets only the kind that its shaders read.
  PushState& PushesFor(const PushLayout& layout) {
    return layout.is_push_data() ? push_data_ : push_constants_;
  }
  const ShaderSet* JoinGraphicsShaders();
  SlotRef AddSlot(const ShaderSetNeeds& needs);
  bool CanRun(const ShaderSetNeeds& needs, const SlotRef& slot);

  Device& device_;
  const DeviceFunctions& next_;
  Pipelines& pipelines_;
  VkCommandBuffer handle_;
  const bool is_observed_;  // Whether the device has any CommandObserver.
  std::shared_ptr<Recording> recording_;
  size_t usual_steps_ = 0;  // As many as the last recording had.
  VkResult failure_ = VK_SUCCESS;
  std::array<const ShaderSet*, 3> bound_{};
  // By stage. They aren't yet in `bound_` if that has null for graphics.
  std::array<const ShaderSet*, static_cast<size_t>(Stage::kFragment) + 1> graphics_shaders_{};
  mutable TypeMap attachments_;
  PushState push_constants_;
  PushState push_data_;
  ObjectMap<VkPipelineLayout, const PushLayout>::Cache layout_cache_;
};

}  // namespace shaderlog::agent
