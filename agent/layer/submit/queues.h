#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/layer/device/device.h"
#include "agent/layer/submit/completion_fence.h"
#include "agent/layer/submit/completions.h"
#include "agent/layer/submit/gpu_filter_pool.h"
#include "lib/base/mutex.h"
#include "lib/record/limits.h"

namespace shaderlog::agent {

// The labels that are open, outermost first.
class LabelStack {
 public:
  void Begin(std::string_view name) {
    if (++depth_ <= kMaxLabelDepth) names_.emplace_back(name.substr(0, kMaxLabelBytes));
  }
  void End() {
    if (depth_ != 0 && --depth_ < names_.size()) names_.pop_back();
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  size_t depth_ = 0;
  std::vector<std::string> names_;
};

struct Queue {
  Queue(VkQueue queue, uint32_t family_index) : handle(queue), family(family_index) {}

  const VkQueue handle;
  const uint32_t family;
  // Held from the start of a submit until its completion fence has been submitted. Some queues synchronize
  // themselves, so the program needn't.
  Mutex mutex;
  LabelStack queue_labels GUARDED_BY(mutex);
  LabelStack command_labels GUARDED_BY(mutex);  // One begun in a command buffer may end in a later one.
};

// The device's part for queues, and for the submits on them.
struct Queues {
  explicit Queues(const Driver& driver)
      : fences(std::make_shared<CompletionFencePool>(driver)), gpu_filters(driver) {}

  ObjectMap<VkQueue, Queue> queues;
  Completions completions;
  const std::shared_ptr<CompletionFencePool> fences;

  // Orders the submits of all queues. It is taken after a Queue's mutex.
  Mutex submit_mutex;
  GpuFilterPool gpu_filters GUARDED_BY(submit_mutex);
};

void InstallQueues(Device& device);

// InstallQueues installs these, from waits.cc and first_runs.cc.
Hooks WaitHooks();
void InstallFirstRunTimer(Device& device);

}  // namespace shaderlog::agent
