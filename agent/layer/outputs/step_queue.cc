#include "agent/layer/outputs/step_queue.h"

#include <utility>

namespace shaderlog::agent {

StepQueue::StepQueue(StagingPool& pool, bool may_overlap, bool may_skip)
    : pool_(pool),
      may_overlap_(may_overlap),
      may_skip_(may_skip),
      current_(pool.Take(sizeof(ReductionStep))),
      end_(MakeEnd()) {
  *current_.as<ReductionStep>() = {.next = end_.address()};
}

StagingPool::Piece StepQueue::MakeEnd() {
  StagingPool::Piece end = pool_.Take(sizeof(ReductionStep));
  *end.as<ReductionStep>() = {.next = end.address()};
  return end;
}

std::shared_ptr<StepQueue::Entry> StepQueue::Push(std::span<const WrittenRange> ranges, VkQueue queue) {
  if (is_out_of_step_) return nullptr;
  while (!entries_.empty() && (!may_overlap_ || entries_.front()->is_finished)) entries_.pop_front();
  if (entries_.empty()) {
    current_.as<ReductionStep>()->next = end_.address();  // The last execution may have been left out.
  } else if (may_skip_ || queue != queue_) {
    LoseStep();
    return nullptr;
  }
  queue_ = queue;

  auto entry = std::make_shared<Entry>(ranges, pool_);
  StagingPool::Piece new_end = MakeEnd();
  entries_.push_back(entry);
  entry->step = std::exchange(end_, std::move(new_end));
  ReductionStep step = entry->reduction.step();
  step.next = end_.address();
  *entry->step.as<ReductionStep>() = step;
  return entry;
}

}  // namespace shaderlog::agent
