#pragma once

#include <memory>
#include <span>
#include <vector>

#include "agent/capture/submit_tracker.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/hazards/witness.h"
#include "agent/layer/recording.h"
#include "agent/layer/resources/bindings.h"

namespace shaderlog::agent {

// One submit, replayed into the accesses and barriers that it will run. Descriptors are read as they are now.
class CheckedSubmit {
 public:
  using Recordings = std::span<const std::shared_ptr<Recording>>;

  CheckedSubmit(HazardChecker& checker, const Descriptors& descriptors, VkQueue queue)
      : checker_(checker), descriptors_(descriptors), queue_(queue), next_(checker.TakeBarriers(queue)) {}

  void Add(const VkSubmitInfo& batch, Recordings recordings);
  void Add(const VkSubmitInfo2& batch, Recordings recordings);
  // One for each dispatch, draw and trace.
  std::span<const std::shared_ptr<const Footprint>> footprints() const { return footprints_; }

  // Comes ahead of the driver's call, after which another thread could see the submit finish.
  void Check(const TrackedSubmit& ticket, VkFence fence);

 private:
  void Add(QueuedBatch batch, Recordings recordings);
  void Follow(const Recording& recording);
  void Apply(const Trail::Event& event, const Trail& trail, Bindings& bindings);
  void AddSynchronization(const Trail::Synchronization& command);
  void AddTransfer(const Trail::Transfer& transfer);
  void AddRun(const Recording::Run& run, const Bindings& bindings);
  void AddShader(const Accessor& shader, VkPipelineBindPoint point, const Bindings& bindings);
  void NoteUnchecked(const Accessor* shader, Unchecked what);
  void ListUse(const BufferPart& part, std::optional<DescriptorNumber> descriptor, BufferUse use);

  // Starts a command, and adds to the one that was started last.
  void BeginCommand(std::string_view kind, bool is_transfer);
  void AddAccess(Access access, AccessInfo witness);

  HazardChecker& checker_;
  const Descriptors& descriptors_;
  VkQueue queue_;
  std::vector<QueuedBatch> batches_;
  std::vector<std::shared_ptr<CommandInfo>> actors_;
  std::vector<std::shared_ptr<const Footprint>> footprints_;
  // These two are for the next dispatch, draw or trace.
  Footprint next_;
  std::vector<VkDescriptorBufferInfo> arguments_;
};

}  // namespace shaderlog::agent
