// Vulkan's rules for when one access to a buffer or an image is safe after another. This needs no device.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/layer/hazards/memory_range.h"
#include "agent/layer/hazards/scopes.h"

namespace shaderlog::agent {

// Counts a device's queues from 0.
using QueueIndex = size_t;

// What a report needs to know about an access. The AccessTracker only passes it on.
struct AccessInfo;

struct Access {
  bool is_transition() const { return scope.stages == kTransitionStage; }

  MemoryRange range;
  Scope scope;  // No shorthand bits. Where it has several, a barrier may name any.
  BufferUse use = BufferUse::kRead;
  bool is_draw = false;
  std::shared_ptr<const AccessInfo> info;
};

struct Dependency {
  Scope source;
  Scope target;
  // Limits its accesses, though not its stages. An access needn't touch all of its own range, so this counts
  // for all of one that it overlaps.
  std::optional<MemoryRange> range;
  // Set if it changes the layout of `range`, which is a write between its two sides.
  std::optional<std::shared_ptr<const AccessInfo>> transition;
};

struct Hazard {
  enum class Lack : uint8_t {
    kOrder,
    kAvailability,  // No source access mask has the earlier write.
    kVisibility,    // No destination access mask has the later read.
  };

  Access earlier;
  Access later;
  Lack lack = Lack::kOrder;
};

// Keeps the accesses that may still be running, each with the stages that are known to come after it. Calls
// must come in each queue's submission order, and a signal must precede its wait.
class AccessTracker {
 public:
  // Each call takes time in proportion to the accesses kept. Beyond this many, the oldest are dropped.
  static constexpr size_t kMaxAccesses = 8192;

  // How one queue's stages stand to an access.
  struct Reach {
    StageMask own = 0;      // It runs in these.
    StageMask after = 0;    // These wait for it...
    StageMask flushed = 0;  // ...and these also for its write to be made available.
  };
  // The accesses that an event, a semaphore or a fence stands for, in order of their ids.
  using Mark = std::vector<std::pair<uint64_t, Reach>>;

  // Enters one command's accesses. Returns, for each that is unsafe, the latest access that makes it so.
  //
  // Atomics and appends are safe among themselves. Two draws are never held against each other.
  std::vector<Hazard> Run(QueueIndex queue, std::span<const Access> accesses);
  // The dependencies of one command don't chain to each other. Returns the hazards of their transitions.
  std::vector<Hazard> Barrier(QueueIndex queue, std::span<const Dependency> dependencies);

  Mark SetEvent(QueueIndex queue, StageMask stages);
  std::vector<Hazard> WaitForEvent(QueueIndex queue, const Mark& event,
                                   std::span<const Dependency> dependencies);
  // Of a semaphore or a fence.
  Mark Signal(QueueIndex queue, StageMask stages);
  void WaitForSemaphore(QueueIndex queue, const Mark& signal, StageMask stages);
  // Stands for a signal that wasn't seen, and so may follow anything.
  Mark Everything() const;

  // The host has seen these finish, which makes them safe ahead of all that it submits from now on.
  void Retire(const Mark& mark);
  void RetireIf(const std::function<bool(const Access&)>& has_finished);

  bool has_dropped_any() const { return has_dropped_any_; }

 private:
  // The accesses that have to see an earlier write.
  static constexpr std::array kReaders{
      VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT, VK_ACCESS_2_UNIFORM_READ_BIT,
      VK_ACCESS_2_TRANSFER_READ_BIT,         VK_ACCESS_2_SHADER_STORAGE_READ_BIT,
      VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT,  VK_ACCESS_2_SHADER_SAMPLED_READ_BIT};

  struct Entry {
    Reach& On(QueueIndex index);
    std::optional<Hazard::Lack> LackBefore(const Access& later, QueueIndex later_queue);
    bool IsReplacedBy(const Access& later, QueueIndex later_queue);

    uint64_t id = 0;
    Access access;
    std::vector<Reach> reach;                          // By queue.
    std::array<StageMask, kReaders.size()> visible{};  // The stages in which each of those sees it.
  };
  struct Step;

  static std::vector<Step> StepsOf(std::span<const Dependency> dependencies);
  static void Depend(Entry& entry, QueueIndex queue, Reach before, std::span<const Step> steps);
  std::vector<Hazard> RunTransitions(QueueIndex queue, std::span<const Dependency> dependencies,
                                     std::span<const Step> steps);
  template <typename Visit>
  void ForEachIn(const Mark& mark, Visit visit);

  std::vector<Entry> entries_;  // In order of their ids.
  uint64_t last_id_ = 0;
  bool has_dropped_any_ = false;
};

}  // namespace shaderlog::agent
