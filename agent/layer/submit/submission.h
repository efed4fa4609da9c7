#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/layer/commands/recording.h"
#include "agent/layer/submit/queues.h"

namespace shaderlog::agent {

// Unrolls one call's command buffers into the commands that they will run, and prepares those to log.
class Submission {
 public:
  // `logs` is whether any recording that will be added does.
  Submission(Device& device, const LabelStack& queue_labels, LabelStack& command_labels, bool logs)
      : device_(device), queue_labels_(queue_labels), command_labels_(command_labels), logs_(logs) {}

  void Add(Recording& recording);
  std::span<Command> commands() { return commands_; }

  // Adds the submit to the tracker and fills its slots. If it logs, this must precede the call to the driver.
  TrackedSubmit Begin();

 private:
  struct Use {
    uint32_t times = 0;  // In this submit.
    bool is_pending_elsewhere = false;
  };
  struct SlotUse {
    Slot* slot;
    size_t command;
    const Use* recording;
    const ShaderSetNeeds* needs;
  };

  void AddAction(const Recording::Action& action, const Use& use);
  std::shared_ptr<const Context> ContextFor(const ShaderSet* shaders) const;
  std::vector<uint64_t> FindOverlaps();
  void FillSlots(const TrackedSubmit& tracked, const GpuFilterPool::Place& gpu_filter) const;

  Device& device_;
  const LabelStack& queue_labels_;
  LabelStack& command_labels_;
  bool logs_;
  std::vector<Command> commands_;
  std::vector<SlotUse> slots_;
  std::map<Recording*, Use> uses_;
  // The last command's context, which the next can share if it has the same shaders and labels.
  const ShaderSet* context_shaders_ = nullptr;
  std::shared_ptr<const Context> context_;
};

}  // namespace shaderlog::agent
