#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/layer/commands/commands.h"
#include "agent/layer/debug_utils/debug_utils.h"
#include "agent/layer/submit/submit_observer.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

struct NamedObject : ObjectHandle {
  std::string name;  // Empty if it has none.
};

// A command's command buffer, and then its pipeline or shader objects.
using NamedObjects = std::vector<NamedObject>;

// Knows which of the program's objects are behind each command in flight. Thread-safe.
class CommandObjects : public CommandObserver, public NameObserver, public SubmitObserver {
 public:
  explicit CommandObjects(SubmitTracker& submit_tracker) : submit_tracker_(submit_tracker) {}

  // Null unless the origin names one command, which logs and whose records have yet to be drained.
  std::shared_ptr<const NamedObjects> Find(const Origin& origin) const;

  void OnWorkRecorded(CommandBuffer& commands, const Work& work) override;
  void OnCommandBufferNamed(VkCommandBuffer commands, std::string_view name) override;
  void OnSubmit(SubmitCall& call) override;

 private:
  class Listener;
  // A command buffer and its recordings share one, so it may be named at any time. `mutex_` guards the name.
  using SharedObject = std::shared_ptr<NamedObject>;

  struct Submit {
    uint64_t first_dispatch = 0;
    std::vector<std::shared_ptr<const NamedObjects>> commands;
  };

  static const SharedObject& ObjectOf(CommandBuffer& commands);
  void Add(const TrackedSubmit& tracked, std::span<const Recordings> batches);
  void AddCommands(const Recording& recording, Submit& submit) const REQUIRES(mutex_);

  SubmitTracker& submit_tracker_;
  mutable Mutex mutex_;
  std::map<uint64_t, Submit> submits_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
