#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/layer/device.h"
#include "agent/layer/queue.h"
#include "agent/layer/recording.h"

namespace shaderlog::agent {

// One call's command buffers, unrolled into the commands that they will run.
class Submission {
 public:
  // `logs` is whether any recording that will be added does.
  Submission(Device& device, Queue& queue, bool logs) : device_(device), queue_(queue), logs_(logs) {}

  void Add(Recording& recording);
  // One for each command.
  void Attach(std::span<const std::shared_ptr<const Footprint>> footprints);
  size_t size() const { return commands_.size(); }

  // Enters it in the tracker and fills its slots, ahead of the call to the driver.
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
  };

  void AddRun(const Recording::Run& run, const Use& use);
  std::shared_ptr<const Context> ContextFor(const Program* program) const;
  std::vector<uint64_t> FindOverlaps();
  void FillSlots(const TrackedSubmit& ticket) const;

  Device& device_;
  Queue& queue_;
  bool logs_;
  std::vector<Command> commands_;
  std::vector<SlotUse> slots_;
  std::map<Recording*, Use> uses_;
  // That of the last command, while its labels still hold.
  const Program* context_program_ = nullptr;
  std::shared_ptr<const Context> context_;
};

}  // namespace shaderlog::agent
