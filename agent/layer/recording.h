#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "agent/layer/program.h"
#include "agent/layer/resources/trail.h"
#include "agent/layer/slot_pool.h"
#include "lib/record/command.h"

namespace shaderlog::agent {

// What a command buffer holds from one begin to the next, as far as the layer cares.
struct Recording {
  struct Run {
    Work work;
    const Program* program = nullptr;
    Slot* slot = nullptr;  // Only if the program logs.
  };
  struct BeginLabel {
    std::string name;
  };
  struct EndLabel {};
  struct Execute {
    std::shared_ptr<Recording> secondary;
  };
  using Step = std::variant<Run, BeginLabel, EndLabel, Execute>;

  explicit Recording(SlotPool& pool) : slots(pool) {}

  template <typename Kind>
  void Add(Kind step) {
    if constexpr (std::is_same_v<Kind, Run>) logs |= step.slot != nullptr;
    if constexpr (std::is_same_v<Kind, Execute>) logs |= step.secondary->logs;
    steps.emplace_back(std::move(step));
  }

  std::vector<Step> steps;
  bool logs = false;                                     // Some step does.
  std::vector<std::shared_ptr<const Program>> programs;  // Keeps alive those that the steps point to.
  SlotLease slots;
  Trail trail;
  bool allows_simultaneous_use = false;
  std::vector<uint64_t> pending_in;  // With simultaneous use: the submits that may still be running it.
};

}  // namespace shaderlog::agent
