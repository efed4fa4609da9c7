#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "agent/layer/device/slot_pool.h"
#include "agent/layer/dispatch/type_map.h"
#include "agent/layer/pipelines/shader_set.h"
#include "lib/record/command.h"

namespace shaderlog::agent {

// What the layer knows of a command buffer's contents, from one vkBeginCommandBuffer to the next.
struct Recording {
  // A dispatch, draw or ray trace.
  struct Action {
    Work work;
    const ShaderSet* shaders = nullptr;
    Slot* slot = nullptr;  // Only if the shaders log.
  };
  struct BeginLabel {
    std::string name;
  };
  struct EndLabel {};
  struct Execute {
    std::shared_ptr<Recording> secondary;
  };
  using Step = std::variant<Action, BeginLabel, EndLabel, Execute>;

  explicit Recording(SlotPool& pool) : slots(pool) {}

  void AddAction(const Work& work, const ShaderSet* shaders, Slot* slot) {
    logs |= slot != nullptr;
    std::get<Action>(steps.emplace_back()) = {work, shaders, slot};  // In place, since there are many.
  }

  template <typename Kind>
  void Add(Kind step) {
    static_assert(!std::is_same_v<Kind, Action>);
    if constexpr (std::is_same_v<Kind, Execute>) {
      logs |= step.secondary->logs;
      secondaries.push_back(step.secondary.get());
    }
    steps.emplace_back(std::move(step));
  }

  std::vector<Step> steps;
  bool logs = false;                                          // Whether any step does.
  std::vector<std::shared_ptr<const ShaderSet>> shader_sets;  // All that are bound, or that steps point to.
  std::vector<const Recording*> secondaries;                  // Those of its Execute steps.
  SlotLease slots;
  TypeMap attachments;                      // What features keep for it.
  bool is_one_time = false;                 // The program has promised to submit it only once.
  std::atomic<bool> was_submitted = false;  // It is set after the observers have seen the first submit.
  bool allows_simultaneous_use = false;
  // With simultaneous use: the submits that may still be running it. The Queues' submit_mutex guards it.
  std::vector<uint64_t> pending_in;
};

}  // namespace shaderlog::agent
