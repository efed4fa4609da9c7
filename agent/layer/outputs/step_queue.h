#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "agent/layer/outputs/reduction.h"

namespace shaderlog::agent {

// Hands the GPU a Reduction for each execution of one recorded dispatch. A command buffer for simultaneous
// use may have many executions pending, so their steps form a linked list, of which take_step.comp takes one
// each time. The list ends with an empty step that links to itself, and which becomes the next to be pushed.
//
// Push is for one thread at a time.
class StepQueue {
 public:
  struct Entry {
    Entry(std::span<const WrittenRange> ranges, StagingPool& pool) : reduction(ranges, pool) {}

    // False if conditional rendering has left the dispatch out.
    bool was_taken() const { return step.as<ReductionStep>()->was_taken != 0; }

    const Reduction reduction;
    StagingPool::Piece step;
    std::atomic<bool> is_finished = false;
  };

  // `may_skip` says that the device has conditional rendering. Throws if the driver has no memory.
  StepQueue(StagingPool& pool, bool may_overlap, bool may_skip);

  // Where the GPU keeps its current step.
  const StagingPool::Piece& current() const { return current_; }

  // Adds the step for an execution that is about to be submitted to `queue`. Returns null if it is out of
  // step. Throws if the driver has no memory.
  std::shared_ptr<Entry> Push(std::span<const WrittenRange> ranges, VkQueue queue);

  // Once executions may overlap without each taking the step that was pushed for it, no result can be
  // trusted. The steps that the GPU may still reach are then kept, and no more are added.
  void LoseStep() { is_out_of_step_ = may_overlap_; }
  bool is_out_of_step() const { return is_out_of_step_; }

 private:
  StagingPool::Piece MakeEnd();

  StagingPool& pool_;
  const bool may_overlap_, may_skip_;
  const StagingPool::Piece current_;
  StagingPool::Piece end_;
  std::deque<std::shared_ptr<Entry>> entries_;  // At least those that the GPU may still reach.
  VkQueue queue_ = VK_NULL_HANDLE;              // That of the latest.
  std::atomic<bool> is_out_of_step_ = false;
};

}  // namespace shaderlog::agent
