#pragma once

#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "agent/layer/hazards/access_info.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/hazards/touch_tables.h"
#include "agent/layer/resources/bindings.h"

namespace shaderlog::agent {

// A batch with the waits and signals of `info`, and no steps.
QueuedBatch SparseBatchOf(const VkBindSparseInfo& info);

// Replays one submit into the accesses and barriers that it will run, and passes those to the checker.
// Descriptors are read as they are at the submit.
class CheckedSubmit : public SubmitListener {
 public:
  CheckedSubmit(HazardChecker& checker, const SubmitCall& call);

  // Gives each command its Footprint.
  void OnCommandsListed(std::span<Command> commands) override;
  // Passes the submit on. That can't wait for the driver's call, after which another thread could see it
  // finish.
  void OnTracked(const TrackedSubmit& tracked) override;
  void OnSubmitted(VkResult result, const TrackedSubmit& tracked,
                   const std::shared_ptr<const Fence>& fence) override;

 private:
  // A shader that may say what it touched, in one step of a batch.
  struct MeasuredShader {
    size_t batch = 0;
    size_t step = 0;
    Slot* slot = nullptr;
    std::shared_ptr<const spirv::ResourceAccesses> code;
    std::shared_ptr<const OpenTouchTable> table;
    bool is_known_rewritten = false;
  };

  void Add(QueuedBatch batch, const Recordings& recordings);
  void Follow(const Recording& recording);
  void Apply(const ResourceUsageLog::Event& event, const ResourceUsageLog& usage, Bindings& bindings);
  void AddSynchronization(const ResourceUsageLog::Synchronization& command);
  Dependency DependencyOf(const ResourceUsageLog::Barrier& barrier, const std::optional<PlacedPart>& buffer);
  void AddTransfer(const ResourceUsageLog::Transfer& transfer);
  void AddAction(const Recording::Action& action, const Bindings& bindings, const Recording& recording);
  void Measure(const Recording::Action& action, const Recording& recording);
  const ShaderAccesses& AccessesOf(ShaderId shader);
  void AddShader(const ShaderAccesses& shader, VkPipelineBindPoint point, const Bindings& bindings);
  void AddCode(const ShaderAccesses& shader, const spirv::ResourceAccess& code, DescriptorNumber descriptor,
               VkPipelineBindPoint point, const Bindings& bindings);
  // Returns all that a descriptor binds.
  std::optional<PlacedPart> Bound(const ShaderAccesses& shader, spirv::Resource resource,
                                  DescriptorNumber descriptor, VkPipelineBindPoint point,
                                  const Bindings& bindings);
  // Nothing if the region is empty or its buffer is gone. An address in no known buffer gets a notice too.
  std::optional<PlacedPart> Place(const BufferRegion& region);
  void NoteUnchecked(const ShaderAccesses* shader, Unchecked what);
  void ListUse(const BufferPart& part, std::optional<DescriptorNumber> descriptor, BufferUse use);

  void BeginCommand(std::string_view kind, bool is_transfer);
  // Adds to the command that was begun last.
  void AddAccess(Access access, AccessInfo info);

  HazardChecker& checker_;
  VkQueue queue_;
  VkFence fence_;
  std::map<ShaderId, ShaderAccesses> shaders_;  // Spares most commands the checker's lock.
  std::vector<QueuedBatch> batches_;
  std::vector<std::shared_ptr<CommandInfo>> commands_;
  std::vector<std::shared_ptr<const Footprint>> footprints_;
  std::vector<MeasuredShader> measured_;
  std::shared_ptr<TouchEvidence> evidence_;  // Once it is tracked, if any shader is measured.
  std::set<std::string_view> unchecked_;     // The commands that it has left out.
  // These two are for the next dispatch, draw or ray trace.
  Footprint next_;
  std::vector<BufferRegion> arguments_;
};

}  // namespace shaderlog::agent
