#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {

namespace {

// Attached to a command buffer: about how many events its last recording had. The next is usually alike.
struct UsualEvents {
  size_t count = 0;
};

}  // namespace

const ResourceUsageLog& ResourceUsageLog::Of(const Recording& recording) {
  static const auto* empty = new ResourceUsageLog;  // Outlives the program's static destructors.
  const auto* log = recording.attachments.Find<ResourceUsageLog>();
  return log != nullptr ? *log : *empty;
}

UsageRecorder::UsageRecorder(const CommandBuffer& commands) {
  Recording* recording = commands.recording().get();
  if (recording == nullptr) return;
  log_ = &recording->attachments.FindOrAdd<ResourceUsageLog>();
  size_t& usual_events = commands.attachments().FindOrAdd<UsualEvents>().count;
  if (log_->events.empty()) log_->events.reserve(usual_events);
  usual_events = log_->events.size() + 1;
  step_ = recording->steps.size();
}

void UsageRecorder::AddOperation(
    std::variant<ResourceUsageLog::Transfer, ResourceUsageLog::Synchronization> operation) const {
  if (log_ == nullptr) return;
  log_->operations.push_back(std::move(operation));
  Add(ResourceUsageLog::Operation{log_->operations.size() - 1});
}

void UsageRecorder::AddPushedSet(VkPipelineBindPoint point, uint32_t number,
                                 const std::shared_ptr<const SetLayout>& layout) const {
  if (log_ == nullptr) return;
  log_->pushed_layouts.push_back(layout);
  Add(ResourceUsageLog::PushSet{point, number, layout.get()});
}

void UsageRecorder::AddSets(VkPipelineBindPoint point, uint32_t first, std::span<const VkDescriptorSet> sets,
                            std::span<const uint32_t> dynamic_offsets) const {
  if (log_ == nullptr) return;
  const auto first_offset = static_cast<uint32_t>(log_->dynamic_offsets.size());
  for (uint32_t i = 0; i < sets.size(); ++i)
    Add(ResourceUsageLog::BindSet{point, first + i, sets[i], first_offset, i == 0});
  log_->dynamic_offsets.insert(log_->dynamic_offsets.end(), dynamic_offsets.begin(), dynamic_offsets.end());
}

}  // namespace shaderlog::agent
