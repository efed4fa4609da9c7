#include "agent/layer/resources/usage_log.h"

#include <atomic>

namespace shaderlog::agent {

namespace {

// Attached to a command buffer: how many events its last recording had. The next is usually alike. The
// recording may outlive the command buffer, and end on any thread.
struct UsualEvents {
  std::shared_ptr<std::atomic<size_t>> count = std::make_shared<std::atomic<size_t>>();
};

// Attached to a recording after its log, so that it is destroyed first.
struct EventCounter {
  EventCounter(const ResourceUsageLog& counted, UsualEvents result)
      : log(counted), usual(std::move(result)) {}
  ~EventCounter() { usual.count->store(log.events.size(), std::memory_order_relaxed); }

  const ResourceUsageLog& log;
  const UsualEvents usual;
};

[[gnu::noinline]] ResourceUsageLog& StartLog(const CommandBuffer& commands) {
  TypeMap& attachments = commands.recording()->attachments;
  const auto& usual = commands.attachments().FindOrAdd<UsualEvents>();
  auto& log = attachments.Add<ResourceUsageLog>();
  attachments.Add<EventCounter>(log, usual);
  log.events.reserve(usual.count->load(std::memory_order_relaxed));
  return log;
}

}  // namespace

const ResourceUsageLog& ResourceUsageLog::Of(const Recording& recording) {
  static const auto* empty = new ResourceUsageLog;  // Outlives the program's static destructors.
  const auto* log = recording.attachments.Find<ResourceUsageLog>();
  return log != nullptr ? *log : *empty;
}

UsageRecorder::UsageRecorder(const CommandBuffer& commands) {
  Recording* recording = commands.recording().get();
  if (recording == nullptr) return;
  log_ = recording->attachments.Find<ResourceUsageLog>();
  if (log_ == nullptr) log_ = &StartLog(commands);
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
  for (uint32_t i = 0; i < sets.size(); ++i) {
    ResourceUsageLog::Event& event = log_->events.emplace_back();  // In place, since there are many.
    event.step = step_;
    event.what = ResourceUsageLog::BindSet{point, first + i, sets[i], first_offset, i == 0};
  }
  if (!dynamic_offsets.empty())
    log_->dynamic_offsets.insert(log_->dynamic_offsets.end(), dynamic_offsets.begin(), dynamic_offsets.end());
}

}  // namespace shaderlog::agent
