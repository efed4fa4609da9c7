#include "agent/layer/hazards/delayed_check.h"

#include <algorithm>
#include <utility>

namespace shaderlog::agent {
namespace {

// No evidence is as good as that of a lost device.
Fence::State StateOf(const TouchEvidence* evidence) {
  if (evidence == nullptr) return Fence::State::kDeviceLost;
  if (!evidence->fence) return Fence::State::kPending;
  return *evidence->fence ? (*evidence->fence)->Wait({}) : Fence::State::kDeviceLost;
}

}  // namespace

DelayedCheck::DelayedCheck(Report report, Suspect suspect)
    : suspect_(std::move(suspect)),
      early_([this](std::span<const Hazard> hazards) {
        suspected_.emplace_back(hazards.begin(), hazards.end());
      }),
      late_(std::move(report)) {}

void DelayedCheck::Submit(QueueIndex queue, std::vector<QueuedBatch> batches,
                          std::shared_ptr<const TouchEvidence> evidence) {
  for (const QueuedBatch& batch : batches) early_.Submit(queue, batch);
  Add({nullptr, queue, std::move(batches), std::move(evidence)});
}

void DelayedCheck::Add(Waiting waiting) {
  const std::vector<std::vector<Hazard>> suspected = std::exchange(suspected_, {});
  const bool must_wait = waiting.evidence || !waiting_.empty();
  for (const QueuedBatch& batch : waiting.batches) waiting.size += batch.steps.size();
  waiting_size_ += waiting.size;
  waiting_.push_back(std::move(waiting));
  if (!must_wait) return CheckOldest();
  for (const std::vector<Hazard>& hazards : suspected)
    waiting_.back().suspicions.push_back(suspect_(hazards));
  while (waiting_size_ > kMaxWaiting) {
    CheckOldest();
    CatchUp();
  }
}

std::vector<std::shared_ptr<const Fence>> DelayedCheck::FencesOf(std::span<const uint64_t> submits) const {
  std::vector<std::shared_ptr<const Fence>> fences;
  for (const Waiting& waiting : waiting_) {
    if (!waiting.evidence || std::ranges::count(submits, waiting.evidence->submit) == 0) continue;
    if (auto fence = waiting.evidence->fence.value_or(nullptr)) fences.push_back(std::move(fence));
  }
  return fences;
}

void DelayedCheck::CatchUp() {
  while (!waiting_.empty() && StateOf(waiting_.front().evidence.get()) != Fence::State::kPending)
    CheckOldest();
}

void DelayedCheck::Finish() {
  while (!waiting_.empty()) CheckOldest();
}

void DelayedCheck::CheckOldest() {
  Waiting oldest = std::move(waiting_.front());
  waiting_.pop_front();
  waiting_size_ -= oldest.size;
  if (oldest.call) return oldest.call(late_);
  if (StateOf(oldest.evidence.get()) == Fence::State::kFinished) oldest.evidence->narrow(oldest.batches);
  for (QueuedBatch& batch : oldest.batches) late_.Submit(oldest.queue, std::move(batch));
}

}  // namespace shaderlog::agent
